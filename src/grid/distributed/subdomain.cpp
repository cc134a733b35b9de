#include <gridcache/subdomain.hpp>

#include "base/number_type.hpp"
#include "base/strided_copy.hpp"
#include "comm/mpi/communicator.hpp"

namespace gridcache::mpi {

using namespace detail;

template <class Value>
Subdomain<Value> subdomain(MPI_Comm comm, const Grid& grid, const std::vector<HaloWidth>& ghosts,
                           const std::vector<int>& process_grid) {
  const Communicator job = Communicator::duplicate(comm, "read a subdomain");
  std::vector<HaloDimension> dimensions;
  job.together([&] {
    if (!ghosts.empty()) require_count("ghost widths", ghosts.size(), grid.dimensions());
    if (!process_grid.empty()) require_count("process grid extents", process_grid.size(), grid.dimensions());
    for (const Axis& axis : grid.axes()) {
      const std::size_t d = dimensions.size();
      dimensions.push_back({axis.period > 0 ? axis.period : axis.size, ghosts.empty() ? HaloWidth{} : ghosts[d],
                            axis.period > 0, process_grid.empty() ? 0 : process_grid[d]});
    }
  });
  const std::size_t fields = grid.fields().size();
  Subdomain<Value> part{Halo{job.get(), dimensions, fields * sizeof(Value)}, {}};
  job.together([&] {
    std::vector<Value> own(part.halo.owned().cells() * fields);
    grid.read(part.halo.owned(), own);
    part.values.resize(part.halo.stored().cells() * fields, static_cast<Value>(kNaN));
    copy_overlap(bytes_of(own).data(), to_index_box(part.halo.owned()), writable_bytes_of(part.values).data(),
                 to_index_box(part.halo.stored()), fields * sizeof(Value));
  });
  part.halo.exchange(part.values);
  return part;
}

template Subdomain<float> subdomain(MPI_Comm, const Grid&, const std::vector<HaloWidth>&, const std::vector<int>&);
template Subdomain<double> subdomain(MPI_Comm, const Grid&, const std::vector<HaloWidth>&, const std::vector<int>&);

}  // namespace gridcache::mpi
