#include <gridcache/service.hpp>

#include <cerrno>
#include <climits>

#include "comm/mpi/at_finalize.hpp"
#include "comm/mpi/service_thread.hpp"
#include "grid/distributed/mpi_opening.hpp"

namespace gridcache::mpi {
namespace {

using namespace detail;

constexpr int kFarewellTag = 1;

struct Meeting {
  std::shared_ptr<Communicator> all;  ///< servers first
  Communicator side;
  int servers = 0;
  int program = 0;  ///< equal on the ranks of one program
};

int launchers_program_number() {
  const int* number = nullptr;
  int found = 0;
  check_mpi(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, static_cast<void*>(&number), &found),
            "tell the program's number");
  return found != 0 ? std::max(*number, 0) : 0;
}

/// Collective. Where the launcher gives all ranks one number, as `srun` does, programs are told apart by their names.
int program_number(const Communicator& job) {
  const int number = launchers_program_number();
  if (job.reduce(number, MPI_MAX) != job.min(number)) return number;
  return static_cast<int>(std::hash<std::string_view>{}(program_invocation_short_name) % INT_MAX);
}

Meeting meet(MPI_Comm world, bool serves) {
  const Communicator job = Communicator::duplicate(world, "serve or connect");
  const auto servers = static_cast<int>(job.reduce(serves ? 1 : 0, MPI_SUM));
  if (servers == 0)
    throw CollectiveError{
        ErrorKind::usage,
        "no rank serves grids; start some, as in: mpirun -np 1 gridcache serve GRIDS.yaml : -np N PROGRAM"};
  if (servers == job.size())
    throw CollectiveError{ErrorKind::usage,
                          "there are no clients to serve; start them in the same job, as in: mpirun -np 1 gridcache "
                          "serve GRIDS.yaml : -np N PROGRAM"};
  const auto first_server = static_cast<int>(job.min(serves ? job.rank() : job.size()));
  const auto first_client = static_cast<int>(job.min(serves ? job.size() : job.rank()));
  Communicator side = job.split(serves ? 0 : 1, job.rank());
  auto all = std::make_shared<Communicator>(side.merge_with(job, serves ? first_client : first_server, !serves));
  return {std::move(all), std::move(side), servers, program_number(job)};
}

}  // namespace

void serve(MPI_Comm world, const std::filesystem::path& yaml_file) {
  const Meeting meeting = meet(world, true);
  const Communicator& all = *meeting.all;
  // The clients are dealt out to the servers for their farewells, which come even if the grids fail to open.
  std::vector<MPI_Request> requests;
  for (int client = meeting.servers + all.rank(); client < all.size(); client += meeting.servers)
    check_mpi(MPI_Irecv(nullptr, 0, MPI_BYTE, client, kFarewellTag, all.get(), &requests.emplace_back()),
              "wait for the clients");
  const auto wait_for_clients = [&] {
    ServiceThread::instance().wait(requests);
    ServiceThread::instance().meet(meeting.side);
  };
  try {
    const Catalog catalog = MpiOpening{all.get(), "load " + yaml_file.string()}.load(absolute(yaml_file));
    wait_for_clients();
  } catch (const CollectiveError&) {
    wait_for_clients();
    throw;
  }
}

Connection connect(MPI_Comm world) {
  const Meeting meeting = meet(world, false);
  // Before the grids, whose release inside MPI_Finalize needs the servers, who wait for this.
  const auto farewell = run_first_at_finalize([all = meeting.all, server = meeting.all->rank() % meeting.servers] {
    check_mpi(MPI_Send(nullptr, 0, MPI_BYTE, server, kFarewellTag, all->get()), "leave the servers");
  });
  try {
    Catalog catalog = MpiOpening{meeting.all->get(), "load the servers' grids", false}.load({});
    MPI_Comm own = MPI_COMM_NULL;
    MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
    check_mpi(MPI_Comm_split(meeting.side.get(), meeting.program, 0, &own), "split the clients by program");
    check_mpi(MPI_Comm_get_errhandler(world, &handler), "pass on the error handler");
    check_mpi(MPI_Comm_set_errhandler(own, handler), "pass on the error handler");
    check_mpi(MPI_Errhandler_free(&handler), "pass on the error handler");
    return {own, catalog, [catalog, farewell]() mutable {
              catalog.close();
              farewell();
            }};
  } catch (const CollectiveError&) {
    farewell();
    throw;
  }
}

}  // namespace gridcache::mpi
