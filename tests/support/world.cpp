// GoogleTest's main under MPI, at the thread level that TEST_THREAD_LEVEL gives (0 to 3; by default 3, MULTIPLE).
#include "support/world.hpp"

#include <gtest/gtest.h>

#include <array>

#include "comm/mpi/communicator.hpp"

namespace gridcache::test {
namespace {

const detail::Communicator& world() {
  static const auto comm = detail::Communicator::duplicate(MPI_COMM_WORLD, "start the tests");
  return comm;
}

/// A rank that has failed would leave the others waiting.
class AbortOnFailure : public ::testing::EmptyTestEventListener {
  void OnTestPartResult(const ::testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::fprintf(stderr, "rank %d: %s:%d: %s\n", world_rank(), result.file_name(), result.line_number(),
                 result.message());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  void OnTestEnd(const ::testing::TestInfo& /*test*/) override { world().barrier(); }
};

}  // namespace

int world_rank() { return world().rank(); }
int world_size() { return world().size(); }
bool on_one_node() { return world().node().size() == world_size(); }
bool has_thread_multiple() { return detail::any_thread_may_call_mpi(); }
bool has_windows() {
  static const bool found = [] {
    MPI_Win window = on_one_node() ? MPI_WIN_NULL : detail::create_window(world(), {});
    return window != MPI_WIN_NULL && MPI_Win_free(&window) == MPI_SUCCESS;
  }();
  return found;
}

bool transport_works(Transport transport) {
  if (transport == Transport::messages) return has_thread_multiple() || world_size() == 1;
  return transport != Transport::rma || on_one_node() || has_windows();
}

std::filesystem::path shared_file(const std::function<std::filesystem::path()>& make) {
  return world().broadcast(world_rank() == 0 ? make().string() : "", 0);
}

}  // namespace gridcache::test

#ifdef __SANITIZE_THREAD__
// tests/thread.supp can leave out only libraries that stay loaded, and Open MPI unloads its components.
extern "C" int dlclose(void* /*library*/) { return 0; }
#endif

int main(int argc, char** argv) {
  const char* level = std::getenv("TEST_THREAD_LEVEL");
  const std::array levels{MPI_THREAD_SINGLE, MPI_THREAD_FUNNELED, MPI_THREAD_SERIALIZED, MPI_THREAD_MULTIPLE};
  int provided = 0;
  MPI_Init_thread(&argc, &argv, levels.at(level == nullptr ? 3 : std::stoul(level)), &provided);
  ::testing::InitGoogleTest(&argc, argv);
  auto& listeners = ::testing::UnitTest::GetInstance()->listeners();
  if (gridcache::test::world_rank() != 0) delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new gridcache::test::AbortOnFailure);
  if (!gridcache::test::has_windows() && std::getenv("TEST_WINDOWS") != nullptr) {
    std::fputs("TEST_WINDOWS is set, but MPI gives no window between the hosts\n", stderr);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return ::testing::UnitTest::GetInstance()->test_to_run_count() == 0 ? 1 : status;
}
