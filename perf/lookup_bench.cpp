// Lookups and opening in one process, beside ASAGI, SciPy and a bare loop.
#include <mpi.h>

#include <thread>

#include <gridcache/grid.hpp>
#include "asagi_client.hpp"
#include "harness.hpp"
#include "peer_scipy.hpp"

namespace perf {
namespace {

using gridcache::Grid;

constexpr std::size_t kPoints = 4'000'000;
// As in ASAGI by default; the points reach 0.4 of a cell beyond the outer nodes.
const gridcache::Options kNearest{.registration = gridcache::Registration::cell};
const gridcache::Options kLinear{.interpolation = gridcache::Interpolation::linear,
                                 .registration = gridcache::Registration::cell};

/// The floor: no bounds, no decoding and no counters.
[[gnu::noinline]] void bare_nearest(const std::vector<float>& cells, std::size_t width,
                                    const std::vector<double>& points, std::vector<float>& values) {
  const auto index = [](double x) {
    return static_cast<std::int64_t>(x * (1 / kSpacing) + (0.5 - kOrigin / kSpacing));
  };
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = cells[index(points[2 * i + 1]) * width + index(points[2 * i])];
}

/// Of some of a batch's points.
void require_as_one_by_one(const Grid& grid, const std::vector<double>& points, const std::vector<float>& values) {
  const std::size_t dims = grid.dimensions(), fields = grid.fields().size();
  for (std::size_t i = 0; i < points.size() / dims; i += 97)
    require(values[i * fields] == static_cast<float>(grid.at({&points[i * dims], dims})), "WRONG VALUES");
}

struct NearestCase {
  const char* name;
  const char* pattern;
  bool one_by_one;
  double goal;
};

void nearest(Bench& bench, const GridKind& kind, const std::vector<NearestCase>& cases) {
  if (std::none_of(cases.begin(), cases.end(), [&](const NearestCase& c) { return bench.wants(c.name); })) return;
  const std::string path = provide(kind, bench.folder());
  const Grid grid = Grid::open(path, kNearest);
  const auto asagi = open_with_asagi(path, 1);
  const std::vector<float> cells = cells_of(kind);
  std::vector<float> values(bench.scaled(kPoints));
  for (const NearestCase& c : cases) {
    if (!bench.wants(c.name)) continue;
    const Work work = plan(c.pattern, 2, kind.shape[0], values.size());
    const double* points = work.positions.data();
    const auto trial = [&](const std::function<void()>& run) {
      return checked_nanoseconds(work, values, 1, values.size(), run);
    };
    const Trial ours = trial([&] {
      if (!c.one_by_one) return grid.sample(work.positions, values);
      float* value = values.data();
      for (const double *point = points, *end = points + work.positions.size(); point != end; point += 2)
        *value++ = static_cast<float>(grid.at({point, 2}));
    });
    const Trial theirs = asagi ? trial([&] { asagi->look_up(points, values.size(), values.data()); }) : nullptr;
    const auto figures =
        bench.medians(9, {ours, theirs, trial([&] { bare_nearest(cells, kind.shape[0], work.positions, values); })});
    bench.row(c.name, "ns", figures[0], "ASAGI", figures[1], c.goal, figures[2]);
  }
}

void linear(Bench& bench, const GridKind& kind, const std::string& name) {
  if (!bench.wants(name)) return;
  const std::string path = provide(kind, bench.folder());
  const Grid grid = Grid::open(path, kLinear);
  const std::size_t count = bench.scaled(kPoints), stencils = count / 8;
  const Work work = plan("mesh", kind.dims, kind.shape[0], count);
  std::vector<float> values(count * kind.fields), corner_values(values.size());
  const Trial ours = timed(1e9 / static_cast<double>(count), [&] { grid.sample(work.positions, values); });
  const double figure = bench.medians(7, {ours})[0];
  std::vector<double> indices = work.positions;
  for (double& x : indices) x = (x - kOrigin) / kSpacing;
  const ScipyTimes scipy = time_scipy(path, indices, true, count, sum_of_last_fields(values, kind.fields));
  bench.row(name, "ns", figure, "SciPy", scipy.point_nanoseconds, 4);
  if (kind.dims != 3) return;

  // ASAGI has no interpolation, so its time is that of the eight lookups alone. Both walk the same mesh.
  const auto asagi = open_with_asagi(path, kind.fields);
  const Work stops = plan("mesh", 3, kind.shape[0], stencils), corners = plan("corners", 3, kind.shape[0], count);
  const auto figures =
      bench.medians(7, {timed(1e9 / static_cast<double>(stencils),
                              [&] {
                                grid.sample(stops.positions, {values.data(), stencils * kind.fields});
                              }),
                        !asagi ? nullptr : checked_nanoseconds(corners, corner_values, kind.fields, stencils, [&] {
                          asagi->look_up(corners.positions.data(), count, corner_values.data());
                        })});
  require_as_one_by_one(grid, stops.positions, values);
  bench.row(name + ", 500,000 points", "ns", figures[0], "ASAGI", figures[1], 15);
}

double seconds_to_read(const GridKind& kind, const std::string& path) {
  return seconds_of(
      [&] { read_whole(path, std::make_unique_for_overwrite<float[]>(kind.cells() * kind.fields).get()); });
}

void opening(Bench& bench, const GridKind& kind, const std::string& name) {
  if (!bench.wants(name)) return;
  const std::string path = provide(kind, bench.folder());
  const Trial theirs = kHasAsagi ? timed(1, [&] { open_with_asagi(path, 1); }) : nullptr;
  const auto figures = bench.medians(
      3, {timed(1, [&] { Grid::open(path, kNearest); }), theirs, [&] { return seconds_to_read(kind, path); }});
  bench.row(name, "s", figures[0], "ASAGI", figures[1], 20, figures[2]);
}

void two_threads(Bench& bench, const GridKind& kind, const std::string& name, const gridcache::Options& options) {
  if (!bench.wants(name)) return;
  const Grid grid = Grid::open(provide(kind, bench.folder()), options);
  const std::size_t count = bench.scaled(kPoints);
  const std::array work{plan("mesh", kind.dims, kind.shape[0], count, 0, 2),
                        plan("mesh", kind.dims, kind.shape[0], count, 1, 2)};
  std::array values{std::vector<float>(count * kind.fields), std::vector<float>(count * kind.fields)};
  constexpr int kRepeats = 4;
  const auto half = [&](std::size_t n) {
    for (int repeat = 0; repeat < kRepeats; ++repeat) grid.sample(work[n].positions, values[n]);
  };
  const double scale = 1e9 / static_cast<double>(count * 2 * kRepeats);
  const Trial together = timed(scale, [&] {
    const std::jthread other{half, 1};
    half(0);
  });
  together();
  for (const std::size_t n : {0, 1}) require_as_one_by_one(grid, work[n].positions, values[n]);
  const auto figures = bench.medians(9, {together, timed(scale, [&] { half(0), half(1); })});
  bench.row(name, "ns", figures[0], "one thread", figures[1], 1.8);
}

void on_demand(Bench& bench, const GridKind& kind, const std::string& name) {
  if (!bench.wants(name)) return;
  const std::string path = provide(kind, bench.folder());
  gridcache::Options options = kNearest;
  options.storage = gridcache::Storage::on_demand;
  std::vector<float> values(bench.scaled(kPoints));
  const Work work = plan("mesh", 2, kind.shape[0], values.size());
  const Trial ours = checked_nanoseconds(work, values, 1, 1'000'000,
                                         [&] { Grid::open(path, options).sample(work.positions, values); });
  const auto figures = bench.medians(9, {ours, [&] { return 1e3 * seconds_to_read(kind, path); }});
  bench.row(name, "ms", figures[0], "nc_get_var", figures[1], 1 / 1.25);
}

}  // namespace
}  // namespace perf

int main(int argc, char** argv) {
  using namespace perf;
  MPI_Init(&argc, &argv);  // ASAGI needs it for compounds
  Bench bench{argc, argv};
  const GridKind small = bench.scaled(kSmall), large = bench.scaled(kBathymetry), material = bench.scaled(kMaterial);
  nearest(bench, small,
          {{"at, 512^2, mesh", "mesh", true, 5},
           {"sample nearest, 512^2, mesh", "mesh", false, 10},
           {"sample nearest, 512^2, random", "random", false, 8}});
  nearest(bench, large,
          {{"sample nearest, 8192^2, mesh", "mesh", false, 6}, {"sample nearest, 8192^2, random", "random", false, 8}});
  linear(bench, large, "sample linear, 8192^2, mesh");
  linear(bench, material, "sample linear, 256^3 x 3, mesh");
  opening(bench, large, "open 256 MiB");
  two_threads(bench, large, "two threads, nearest, 8192^2, mesh", kNearest);
  two_threads(bench, material, "two threads, linear, 256^3 x 3, mesh", kLinear);
  on_demand(bench, bench.scaled(kDeflated), "on_demand, open and sample, deflated 4096^2, mesh");
  MPI_Finalize();
  return bench.exit_status();
}
