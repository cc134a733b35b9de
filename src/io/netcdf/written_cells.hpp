#pragma once

#include <string>
#include <vector>

#include "io/dataset.hpp"
#include "io/netcdf/hdf5_file.hpp"

namespace gridcache::detail {

/// Tells the parts of a netCDF-4 variable for which HDF5 has no storage, since they were never written. Without a fill
/// value, a read leaves the buffer as it is there, or gives zeros. Thread-safe.
class WrittenCells {
public:
  /// `chunk_edges` is empty for a contiguous variable.
  WrittenCells(const FileOnDisk& file, std::string hdf5_path, const Variable& variable,
               const std::vector<std::int64_t>& chunk_edges);

  /// The parts of `box` that were never written.
  [[nodiscard]] std::vector<IndexBox> unwritten_in(const IndexBox& box) const;
  [[nodiscard]] bool any_unwritten_in(const IndexBox& box) const;

private:
  [[nodiscard]] bool is_written(const Hdf5Handle& dataset, const Index& tile) const;

  Hdf5File file_;
  std::string path_;
  std::size_t dimensions_;
  Index edges_ = kOnes;
  bool chunked_;
  bool has_storage_;
};

}  // namespace gridcache::detail
