#pragma once

#include <cstddef>
#include <cstdint>

// The few calls that we make into the HDF5 that netCDF has loaded, as HDF5 1.10 declares them. They are weak, because
// HDF5 is netCDF's dependency and not ours: each is null where netCDF has no HDF5, or one that lacks it.
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
#pragma GCC visibility push(default)
using Hdf5Id = std::int64_t;
[[gnu::weak]] int H5Eset_auto2(Hdf5Id stack, void* printer, void* data);
[[gnu::weak]] int H5Idec_ref(Hdf5Id id);
[[gnu::weak]] Hdf5Id H5Fopen(const char* path, unsigned flags, Hdf5Id access);
[[gnu::weak]] Hdf5Id H5Dopen2(Hdf5Id file, const char* name, Hdf5Id access);
[[gnu::weak]] Hdf5Id H5Dget_create_plist(Hdf5Id dataset);
[[gnu::weak]] std::uint64_t H5Dget_offset(Hdf5Id dataset);
[[gnu::weak]] int H5Dget_chunk_info_by_coord(Hdf5Id dataset, const std::uint64_t* first, unsigned* skipped_filters,
                                             std::uint64_t* address, std::uint64_t* bytes);
[[gnu::weak]] Hdf5Id H5Dget_space(Hdf5Id dataset);
[[gnu::weak]] std::uint64_t H5Dget_storage_size(Hdf5Id dataset);
[[gnu::weak]] Hdf5Id H5Dget_type(Hdf5Id dataset);
[[gnu::weak]] int H5Dget_chunk_storage_size(Hdf5Id dataset, const std::uint64_t* first, std::uint64_t* bytes);
[[gnu::weak]] int H5Dread_chunk(Hdf5Id dataset, Hdf5Id transfer, const std::uint64_t* first,
                                std::uint32_t* skipped_filters, void* bytes);
[[gnu::weak]] int H5Pget_nfilters(Hdf5Id properties);
[[gnu::weak]] int H5Pget_filter2(Hdf5Id properties, unsigned index, unsigned* flags, std::size_t* value_count,
                                 unsigned* values, std::size_t name_bytes, char* name, unsigned* abilities);
[[gnu::weak]] int H5Sget_simple_extent_dims(Hdf5Id space, std::uint64_t* extents, std::uint64_t* most_extents);
[[gnu::weak]] Hdf5Id H5Tget_native_type(Hdf5Id type, int direction);
[[gnu::weak]] int H5Tequal(Hdf5Id type, Hdf5Id other);
[[gnu::weak]] std::size_t H5Tget_size(Hdf5Id type);
#pragma GCC visibility pop
}
// NOLINTEND(readability-identifier-naming)
