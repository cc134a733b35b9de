#include "io/netcdf/written_cells.hpp"

#include <algorithm>

namespace gridcache::detail {

WrittenCells::WrittenCells(const FileOnDisk& file, std::string hdf5_path, const Variable& variable,
                           const std::vector<std::int64_t>& chunk_edges)
    : file_{file},
      path_{std::move(hdf5_path)},
      dimensions_{variable.dimensions.size()},
      chunked_{!chunk_edges.empty()},
      has_storage_{chunked_ || stored_bytes(file_.dataset(path_)) > 0} {
  std::ranges::copy(chunk_edges, edges_.begin());
}

bool WrittenCells::is_written(const Hdf5Handle& dataset, const Index& tile) const {
  Index first{};
  std::ranges::transform(tile, edges_, first.begin(), std::multiplies{});
  return stored_bytes_of_chunk(dataset, chunk_offsets(first, dimensions_)) > 0;
}

std::vector<IndexBox> WrittenCells::unwritten_in(const IndexBox& box) const {
  if (!chunked_) return has_storage_ ? std::vector<IndexBox>{} : std::vector{box};
  const Hdf5Handle dataset = file_.dataset(path_);
  std::vector<IndexBox> parts;
  for_each_index(tiles_under(box, edges_), [&](const Index& tile) {
    if (!is_written(dataset, tile)) parts.push_back(cells_under({tile, kOnes}, edges_, box));
  });
  return parts;
}

bool WrittenCells::any_unwritten_in(const IndexBox& box) const {
  if (!chunked_) return !has_storage_;
  const Hdf5Handle dataset = file_.dataset(path_);
  const IndexBox tiles = tiles_under(box, edges_);
  // From the end, where a writer that was interrupted leaves them.
  for (std::int64_t n = tiles.cells(); n-- > 0;)
    if (!is_written(dataset, tiles.index_at(n))) return true;
  return false;
}

}  // namespace gridcache::detail
