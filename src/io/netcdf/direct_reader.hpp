// Reading a variable's bytes from where they lie in the file. That is several times as fast as through netCDF, needs
// its lock seldom or never, and so can be done by many threads and in the background.
#pragma once

#include <memory>

#include "io/dataset.hpp"
#include "io/file_on_disk.hpp"

namespace gridcache::detail {

/// Thread-safe. It borrows the file and the variable.
class DirectReader {
public:
  virtual ~DirectReader() = default;

  /// False if a chunk is absent, damaged or stored in some other way. netCDF is then to read the box, or to say what
  /// is wrong.
  virtual bool read(const IndexBox& box, std::byte* elements) const = 0;
  /// As `Dataset::stage`.
  [[nodiscard]] virtual bool stage(const IndexBox& box) const = 0;
};

/// An array in a file, in bytes.
struct ArrayInFile {
  std::int64_t offset = 0;
  Index strides{};
  std::size_t element_bytes = 0;
  bool is_byte_swapped = false;  ///< only for plain numbers
};

/// False if the file ends before the box does.
bool read_array(const FileOnDisk& file, const ArrayInFile& array, const IndexBox& box, std::byte* elements);
std::unique_ptr<DirectReader> array_reader(const FileOnDisk& file, const ArrayInFile& array);

/// For a variable of a netCDF-4 file. Null unless its numbers need no conversion, and are contiguous, in plain chunks,
/// or only deflated, perhaps after shuffling. The variable's chunk cache cannot be changed afterwards.
std::unique_ptr<DirectReader> hdf5_reader(const FileOnDisk& file, const std::string& hdf5_path,
                                          const Variable& variable, const Chunking& chunking);

}  // namespace gridcache::detail
