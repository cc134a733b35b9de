// One map over a coarse level, as 1,024 tiles and as 2.
#include <gridcache/grid.hpp>
#include "harness.hpp"

namespace perf {
namespace {

using gridcache::Grid;

constexpr GridKind kMap{"map", 2, {2048, 2048, 1}, 1, false};

/// Every `stride`-th cell of a part of the map, written if it is not there yet.
gridcache::LevelSpec provide_part(const std::string& folder, const Index& first, const Index& count,
                                  std::size_t stride) {
  const std::string path =
      fmt::format("{}/tiles/{}_{}_{}x{}_{}.nc", folder, first[0], first[1], count[0], count[1], stride);
  if (!std::filesystem::exists(path)) {
    std::filesystem::create_directories(folder + "/tiles");
    int file = 0;
    check_netcdf(nc_create((path + ".part").c_str(), NC_NETCDF4, &file));
    const auto axis = [&](const char* name, std::size_t d) {
      const double origin = kOrigin + kSpacing * static_cast<double>(first[d]);
      return define_axis(file, name, even_nodes(count[d], origin, kSpacing * static_cast<double>(stride)));
    };
    const int variable = define_cells(file, NC_FLOAT, std::array{axis("y", 1), axis("x", 0)});
    std::vector<float> cells(count[0] * count[1]);
    for (std::size_t i = 0; i < cells.size(); ++i)
      cells[i] = truth({first[0] + i % count[0] * stride, first[1] + i / count[0] * stride, 0});
    check_netcdf(nc_put_var_float(file, variable, cells.data()));
    check_netcdf(nc_close(file));
    std::filesystem::rename(path + ".part", path);
  }
  return {path, {.registration = gridcache::Registration::cell}};
}

Grid open_tiles(const std::string& folder, std::size_t edge, std::size_t columns, std::size_t rows) {
  gridcache::GridSpec spec{.levels = {provide_part(folder, {}, {edge / 16 + 1, edge / 16 + 1}, 16)}};
  for (std::size_t n = 0; n < columns * rows; ++n)
    spec.levels.push_back(provide_part(folder, {n % columns * edge / columns, n / columns * edge / rows},
                                       {edge / columns, edge / rows}, 1));
  return Grid::open(spec);
}

}  // namespace
}  // namespace perf

int main(int argc, char** argv) {
  using namespace perf;
  Bench bench{argc, argv};
  const GridKind kind = bench.scaled(kMap);
  const std::size_t across = bench.quick() ? 4 : 32;
  const Grid many = open_tiles(bench.folder(), kind.shape[0], across, across);
  const Grid two = open_tiles(bench.folder(), kind.shape[0], 2, 1);
  std::vector<float> values(bench.scaled(2'000'000));
  for (const char* pattern : {"mesh", "random"})
    for (const bool in_batch : {false, true}) {
      const Work work = plan(pattern, kind, values.size());
      const auto among = [&](const Grid& grid) {
        return checked_nanoseconds(work.expected, values, 1, values.size(), [&] {
          if (in_batch) return grid.sample(work.positions, values);
          for (std::size_t i = 0; i < values.size(); ++i)
            values[i] = static_cast<float>(grid.at({&work.positions[2 * i], 2}));
        });
      };
      const auto figures = bench.medians(7, {among(many), among(two)});
      bench.row(fmt::format("{} among {} tiles, {}", in_batch ? "sample" : "at", across * across, pattern), "ns",
                figures[0], "among 2", figures[1], in_batch ? kNone : 0.5);
    }
  return bench.exit_status();
}
