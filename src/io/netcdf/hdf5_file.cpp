#include "io/netcdf/hdf5_file.hpp"

#include <algorithm>
#include <array>

#include <gridcache/netcdf_lock.hpp>

namespace gridcache::detail {
namespace {

using SlowestFirst = std::array<std::uint64_t, 32>;  // HDF5 allows that many dimensions

Hdf5Id open_for_reading(const FileOnDisk& file) {
  // An HDF5 that has this call has the others too, but perhaps not H5Dread_chunk.
  if (H5Dget_chunk_storage_size == nullptr) return -1;
  const std::scoped_lock lock{netcdf_mutex()};
  return H5Fopen(file.path_of_descriptor().c_str(), 0, kHdf5Default);
}

}  // namespace

Hdf5Handle::~Hdf5Handle() {
  const std::scoped_lock lock{netcdf_mutex()};
  if (id_ >= 0) H5Idec_ref(id_);
}

Hdf5File::Hdf5File(const FileOnDisk& file) : file_{open_for_reading(file)} {}

Hdf5Handle Hdf5File::dataset(const std::string& path) const {
  const std::scoped_lock lock{netcdf_mutex()};
  return Hdf5Handle{file_.get() < 0 ? -1 : H5Dopen2(file_.get(), path.c_str(), kHdf5Default)};
}

std::vector<std::int64_t> extents_of(const Hdf5Handle& dataset) {
  if (dataset.get() < 0) return {};
  const std::scoped_lock lock{netcdf_mutex()};
  const Hdf5Handle space{H5Dget_space(dataset.get())};
  SlowestFirst slowest_first{};
  const int rank = std::max(H5Sget_simple_extent_dims(space.get(), slowest_first.data(), nullptr), 0);
  return {slowest_first.rend() - rank, slowest_first.rend()};
}

bool grows_only_along_slowest(const Hdf5Handle& dataset) {
  const std::scoped_lock lock{netcdf_mutex()};
  const Hdf5Handle space{H5Dget_space(dataset.get())};
  SlowestFirst extents{}, most_extents{};
  return H5Sget_simple_extent_dims(space.get(), extents.data(), most_extents.data()) > 0 &&
         std::equal(extents.begin() + 1, extents.end(), most_extents.begin() + 1);
}

ChunkOffsets chunk_offsets(const Index& first, std::size_t dimensions) {
  ChunkOffsets offsets{};
  std::reverse_copy(first.begin(), first.begin() + dimensions, offsets.begin());
  return offsets;
}

std::uint64_t stored_bytes(const Hdf5Handle& dataset) {
  const std::scoped_lock lock{netcdf_mutex()};
  return H5Dget_storage_size(dataset.get());
}

std::uint64_t stored_bytes_of_chunk(const Hdf5Handle& dataset, const ChunkOffsets& first) {
  const std::scoped_lock lock{netcdf_mutex()};
  std::uint64_t bytes = 0;
  // For an absent chunk, some versions fail and others give 0.
  return H5Dget_chunk_storage_size(dataset.get(), first.data(), &bytes) < 0 ? 0 : bytes;
}

}  // namespace gridcache::detail
