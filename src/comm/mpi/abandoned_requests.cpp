#include "comm/mpi/abandoned_requests.hpp"

#include <list>
#include <mutex>

#include "comm/mpi/at_finalize.hpp"

namespace gridcache::detail {
namespace {

struct Transfers {
  std::vector<MPI_Request> requests;
  std::shared_ptr<void> buffers;

  void free_requests() {
    for (MPI_Request& request : std::exchange(requests, {}))
      if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
  }

  bool free_if_complete() {
    int done = 0;
    MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
    if (done != 0) free_requests();
    return done != 0;
  }
};

}  // namespace

void abandon_requests(std::vector<MPI_Request> requests, std::shared_ptr<void> buffers) noexcept {
  if (requests.empty() || !mpi_is_running()) return;
  static std::mutex mutex;
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): better to end than to free what MPI still fills
  static auto* const pending = new std::list<Transfers>;  // never destroyed: MPI_Finalize may still fill the buffers
  const std::scoped_lock lock{mutex};
  pending->push_back({std::move(requests), std::move(buffers)});
  for (auto each = pending->begin(); each != pending->end();)
    each = each->free_if_complete() ? pending->erase(each) : std::next(each);
  if (pending->empty()) return;
  [[maybe_unused]] static const auto at_the_end = run_first_at_finalize([] {
    for (Transfers& transfers : *pending) transfers.free_requests();
  });
}

}  // namespace gridcache::detail
