#pragma once

#include <memory>

#include "io/dataset.hpp"
#include "io/file_on_disk.hpp"

namespace gridcache::detail {

/// Reads whole chunks of a deflated variable as they are stored, and inflates them with libdeflate. That is faster
/// than through netCDF, and holds its lock only for the reading. Thread-safe.
class DeflatedChunks {
public:
  /// Null unless the variable is only deflated, perhaps after shuffling, and its numbers need no conversion.
  /// It borrows the file and the variable.
  static std::unique_ptr<DeflatedChunks> open(const FileOnDisk& file, const std::string& hdf5_path,
                                              const Variable& variable, const Chunking& chunking);
  virtual ~DeflatedChunks() = default;

  /// False if the box cuts a chunk, or one is absent or damaged. netCDF is then to read it, or to say what is wrong.
  virtual bool read(const IndexBox& box, std::byte* elements) const = 0;
};

}  // namespace gridcache::detail
