// Counts what opening asks of MPI: mpi_traffic FILE, where FILE has z = x + 100 y on 1024 x 1024 nodes. For each way to
// open, rank 0 prints the most calls that any rank made, and the most bytes that any received. Polling is not counted.
#include <algorithm>
#include <array>
#include <cstdio>
#include <numeric>

#include <gridcache/mpi.hpp>

namespace {

long calls = 0, bytes = 0;

void note(long count = 0, MPI_Datatype type = MPI_BYTE) {
  int each = 0;
  PMPI_Type_size(type, &each);
  ++calls, bytes += count * each;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  PMPI_Comm_size(comm, &size);
  return size;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): each MPI has its own names
int MPI_Barrier(MPI_Comm comm) { return note(), PMPI_Barrier(comm); }
int MPI_Ibarrier(MPI_Comm comm, MPI_Request* request) { return note(), PMPI_Ibarrier(comm, request); }
int MPI_Comm_idup(MPI_Comm comm, MPI_Comm* copy, MPI_Request* request) {
  return note(), PMPI_Comm_idup(comm, copy, request);
}
int MPI_Comm_split(MPI_Comm comm, int color, int key, MPI_Comm* part) {
  return note(), PMPI_Comm_split(comm, color, key, part);
}
int MPI_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm* part) {
  return note(), PMPI_Comm_split_type(comm, type, key, info, part);
}
int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  return note(count, type), PMPI_Bcast(data, count, type, root, comm);
}
int MPI_Allreduce(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return note(count, type), PMPI_Allreduce(from, to, count, type, op, comm);
}
int MPI_Exscan(const void* from, void* to, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  return note(count, type), PMPI_Exscan(from, to, count, type, op, comm);
}
int MPI_Allgather(const void* from, int sent, MPI_Datatype sent_type, void* to, int count, MPI_Datatype type,
                  MPI_Comm comm) {
  return note(count * size_of(comm), type), PMPI_Allgather(from, sent, sent_type, to, count, type, comm);
}
int MPI_Allgatherv(const void* from, int sent, MPI_Datatype sent_type, void* to, const int* counts, const int* offsets,
                   MPI_Datatype type, MPI_Comm comm) {
  note(std::accumulate(counts, counts + size_of(comm), 0L), type);
  return PMPI_Allgatherv(from, sent, sent_type, to, counts, offsets, type, comm);
}
int MPI_Issend(const void* data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm, MPI_Request* request) {
  return note(), PMPI_Issend(data, count, type, to, tag, comm, request);
}
int MPI_Recv(void* data, int count, MPI_Datatype type, int from, int tag, MPI_Comm comm, MPI_Status* status) {
  return note(count, type), PMPI_Recv(data, count, type, from, tag, comm, status);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

int main(int argc, char** argv) {
  using namespace gridcache;
  int provided = 0, rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc != 2) return 2;
  constexpr std::int64_t kEdge = 1024;
  const std::int64_t rows = kEdge / size_of(MPI_COMM_WORLD);
  std::vector<float> own(kEdge * rows);
  for (std::int64_t y = 0; y < rows; ++y)
    for (std::int64_t x = 0; x < kEdge; ++x) own[y * kEdge + x] = static_cast<float>(x + 100 * (rank * rows + y));
  const ArrayLayout layout{{{.name = "x", .size = kEdge}, {.name = "y", .size = kEdge}}, {"z"}};
  for (const std::string_view way : {"file", "readers", "array"}) {
    calls = bytes = 0;
    const Options options{.storage = Storage::distributed, .readers = way == "readers" ? 1 : 0};
    Grid grid = way == "array"
                    ? mpi::from_array(MPI_COMM_WORLD, layout, {{0, rank * rows}, {kEdge, rows}}, own, options)
                    : mpi::open(MPI_COMM_WORLD, argv[1], options);
    std::array most{calls, bytes};
    PMPI_Allreduce(MPI_IN_PLACE, most.data(), 2, MPI_LONG, MPI_MAX, MPI_COMM_WORLD);
    if (grid.at({3, 1000}) != 100'003) MPI_Abort(MPI_COMM_WORLD, 1);
    if (rank == 0) std::printf("%s %ld %ld\n", std::string{way}.c_str(), most[0], most[1]);
    grid.close();
  }
  MPI_Finalize();
}
