// netCDF-4 files in which something was left out, or changed afterwards.
#include <netcdf.h>

#include <cmath>

#include <gridcache/grid.hpp>
#include "support/files.hpp"

namespace gridcache::test {
namespace {

/// 12 cells, of which the first `written` are 7. Chunks have 4.
std::filesystem::path partly_written(nc_type type, bool fills, bool chunked, bool deflated, std::size_t written) {
  auto path = scratch_path(".nc");
  int file = 0, dimension = 0, variable = 0;
  const std::size_t chunk = 4, first = 0;
  check_netcdf(nc_create(path.c_str(), NC_NETCDF4, &file));
  check_netcdf(nc_set_fill(file, fills ? NC_FILL : NC_NOFILL, nullptr));
  check_netcdf(nc_def_dim(file, "x", 12, &dimension));
  check_netcdf(nc_def_var(file, "v", type, 1, &dimension, &variable));
  if (chunked) check_netcdf(nc_def_var_chunking(file, variable, NC_CHUNKED, &chunk));
  if (deflated) check_netcdf(nc_def_var_deflate(file, variable, 0, 1, 1));
  if (written > 0)
    check_netcdf(nc_put_vara_double(file, variable, &first, &written, std::vector<double>(written, 7).data()));
  check_netcdf(nc_close(file));
  return path;
}

void expect_only_written(const std::filesystem::path& file, std::size_t written) {
  for (const Storage storage : {Storage::replicated, Storage::on_demand, Storage::direct}) {
    const Grid grid = Grid::open(file, {.storage = storage, .cache = 1, .block = {4}});
    for (std::size_t x = 0; x < 12; ++x)
      EXPECT_THAT(grid.at({static_cast<double>(x)}), ::testing::NanSensitiveDoubleEq(x < written ? 7 : std::nan("")))
          << x;
  }
}

TEST(Unwritten, CellsAreMissingWithOrWithoutFilling) {
  for (const nc_type type : {NC_FLOAT, NC_SHORT, NC_UBYTE})
    for (const bool fills : {false, true}) {
      SCOPED_TRACE(type);
      expect_only_written(partly_written(type, fills, true, false, 4), 4);
      expect_only_written(partly_written(type, fills, true, true, 8), 8);
      expect_only_written(partly_written(type, fills, false, false, 0), 0);
    }
}

TEST(Renamed, ADimensionOnceNamedLikeAVariableLeavesItReadable) {
  const auto path =
      cdl("dimensions: x = 2; v = 2; variables: float v(x, v); v:_ChunkSizes = 1, 2; v:_DeflateLevel = 1; data: v = 1, "
          "2, 3, 4;");
  int file = 0;
  check_netcdf(nc_open(path.c_str(), NC_WRITE, &file));
  check_netcdf(nc_rename_dim(file, 1, "w"));
  check_netcdf(nc_close(file));
  for (const Storage storage : {Storage::replicated, Storage::on_demand, Storage::direct})
    EXPECT_EQ(Grid::open(path, {.storage = storage}).at({0, 1}), 3);
}

}  // namespace
}  // namespace gridcache::test
