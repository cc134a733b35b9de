#pragma once

#include <string>
#include <vector>

#include "base/index_box.hpp"
#include "io/file_on_disk.hpp"
#include "io/netcdf/hdf5_calls.hpp"

namespace gridcache::detail {

inline constexpr Hdf5Id kHdf5Default = 0;

/// Owns one of HDF5's objects, or the negative id of a failure, which all its calls refuse.
class Hdf5Handle {
public:
  explicit Hdf5Handle(Hdf5Id id) : id_{id} {}
  Hdf5Handle(const Hdf5Handle&) = delete;
  Hdf5Handle& operator=(const Hdf5Handle&) = delete;
  ~Hdf5Handle();
  [[nodiscard]] Hdf5Id get() const { return id_; }

private:
  Hdf5Id id_;
};

/// A netCDF-4 file as HDF5 sees it, for what netCDF does not tell. Thread-safe.
class Hdf5File {
public:
  explicit Hdf5File(const FileOnDisk& file);

  /// While it is open, HDF5 ignores any other chunk cache that netCDF asks for.
  [[nodiscard]] Hdf5Handle dataset(const std::string& path) const;

private:
  Hdf5Handle file_;
};

/// x first, and empty if HDF5 cannot tell. Along an unlimited dimension, they can be less than netCDF says.
std::vector<std::int64_t> extents_of(const Hdf5Handle& dataset);
bool grows_only_along_slowest(const Hdf5Handle& dataset);

/// A chunk's first cell, as HDF5 takes it.
using ChunkOffsets = std::array<std::uint64_t, kMaxDimensions>;
ChunkOffsets chunk_offsets(const Index& first, std::size_t dimensions);

/// Both give 0 for what was never written.
std::uint64_t stored_bytes(const Hdf5Handle& dataset);
std::uint64_t stored_bytes_of_chunk(const Hdf5Handle& dataset, const ChunkOffsets& first);

}  // namespace gridcache::detail
