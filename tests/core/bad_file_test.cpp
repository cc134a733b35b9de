#include <fstream>

#include <gridcache/grid.hpp>
#include "support/files.hpp"

namespace gridcache::test {
namespace {

namespace fs = std::filesystem;

TEST(BadFile, MissingOrForeign) {
  expect_error(ErrorKind::file, "nowhere.nc: No such file", [] { Grid::open("nowhere.nc"); });
  expect_error(ErrorKind::file, "not a regular file", [] { Grid::open("."); });
  expect_error(ErrorKind::file, "the file is empty", [] { Grid::open(write_text("", ".nc")); });
  expect_error(ErrorKind::file, "not a netCDF file",
               [] { Grid::open(write_text("<html>404, not found</html>", ".nc")); });
  expect_error(ErrorKind::variable, "no grid variable", [] { Grid::open(cdl("variables: int scalar;")); });
  expect_error(ErrorKind::file, "has 0 cells",
               [] { Grid::open(cdl("dimensions: t = UNLIMITED; variables: int v(t);")); });
  expect_error(ErrorKind::dimensions, "8 dimensions",
               [] { Grid::open(cdl("dimensions: d = 1; variables: int v(d, d, d, d, d, d, d, d);")); });
}

TEST(BadFile, TruncatedAnywhereInAnyFormat) {
  for (const char* kind : {"classic", "64-bit-offset", "cdf5", "nc4"})
    for (const char* rows : {"2", "UNLIMITED"}) {
      const auto file =
          cdl(std::string{"dimensions: x = 3; y = "} + rows +
                  "; variables: short y(y); int z(y, x); z:units = \"m\"; data: y = 0, 1; z = 1, 2, 3, 4, 5, 6;",
              kind);
      EXPECT_EQ(Grid::open(file).at({2, 1}), 6);
      for (std::uintmax_t size = fs::file_size(file) - 1; size > 0; size -= 1 + size / 300) {
        fs::resize_file(file, size);
        expect_error(ErrorKind::file, size < 8 ? file.string() : "truncated", [&] { Grid::open(file); });
      }
    }
}

TEST(BadFile, ADamagedChunkFailsEachTimeAndSparesTheOthers) {
  const auto file = ramp(256, 256, 64);
  std::fstream{file, std::ios::in | std::ios::out | std::ios::binary}.seekp(-40, std::ios::end)
      << "damaged by the test";
  expect_error(ErrorKind::file, "cannot read 'z'", [&] { Grid::open(file); });
  const Grid grid = Grid::open(file, {.storage = Storage::on_demand, .block = {64, 64}});
  for (int again = 0; again < 2; ++again) expect_error(ErrorKind::file, "damaged", [&] { return grid.at({255, 255}); });
  EXPECT_EQ(grid.at({3, 4}), ramp_value(3, 4));
}

TEST(BadFile, CutShortOrReplacedWhileOpen) {
  const std::string body = "dimensions: x = 4; variables: int z(x); data: z = ";
  const auto file = cdl(body + "1, 2, 3, 4;", "classic");
  const Options on_demand{.storage = Storage::on_demand, .block = {1}};
  const Grid replaced = Grid::open(file, on_demand);
  fs::rename(cdl(body + "5, 6, 7, 8;", "classic"), file);
  EXPECT_EQ(replaced.at({3}), 4);
  const Grid cut = Grid::open(file, on_demand);
  fs::resize_file(file, fs::file_size(file) - 4);
  expect_error(ErrorKind::file, "changed while it was open", [&] { return cut.at({3}); });
}

}  // namespace
}  // namespace gridcache::test
