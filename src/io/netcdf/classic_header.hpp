#pragma once

#include <cstdint>
#include <filesystem>
#include <vector>

#include "base/export.hpp"

namespace gridcache::detail {

/// Where a variable lies in a file of a classic format, in bytes.
struct ClassicPlace {
  std::int64_t offset = 0;
  std::int64_t record_stride = 0;  ///< along its slowest dimension, if that is the unlimited one; else 0
};

/// For CDF-1, 2 or 5: the places of the variables, by id. None for other formats. Throws if the file is shorter than
/// its header says, which netCDF would take for zeros.
GRIDCACHE_PRIVATE_API std::vector<ClassicPlace> read_classic_header(const std::filesystem::path& file);

}  // namespace gridcache::detail
