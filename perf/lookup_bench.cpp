// Lookups and opening in one process, beside ASAGI, SciPy and a floor.
#include <mpi.h>

#include <algorithm>
#include <thread>

#include <gridcache/grid.hpp>
#include "asagi_client.hpp"
#include "floors.hpp"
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

/// Of some of a batch's points.
void require_as_one_by_one(const Grid& grid, const std::vector<double>& points, const std::vector<float>& values) {
  const std::size_t dims = grid.dimensions(), fields = grid.fields().size();
  for (std::size_t i = 0; i < points.size() / dims; i += 97)
    require(values[i * fields] == static_cast<float>(grid.at({&points[i * dims], dims})), "WRONG VALUES");
}

struct NearestCase {
  const char* pattern;
  bool one_by_one;
  double goal;
};

void nearest(Bench& bench, const GridKind& kind, const std::string& grid_name, const std::vector<NearestCase>& cases) {
  const auto name_of = [&](const NearestCase& c) {
    return fmt::format("{}, {}, {}", c.one_by_one ? "at" : "sample nearest", grid_name, c.pattern);
  };
  if (std::ranges::none_of(cases, [&](const NearestCase& c) { return bench.wants(name_of(c)); })) return;
  const std::string path = provide(kind, bench.folder());
  const Grid grid = Grid::open(path, kNearest);
  const auto asagi = open_with_asagi(path, 1);
  const HugePageFloats cells = kind.content == Content::complete ? padded_cells(kind) : nullptr;
  std::vector<float> values(bench.scaled(kPoints));
  for (const NearestCase& c : cases) {
    if (!bench.wants(name_of(c))) continue;
    const Work work = plan(c.pattern, kind, values.size());
    const double* points = work.positions.data();
    const auto trial = [&](double expected, const std::function<void()>& run) {
      return checked_nanoseconds(expected, values, 1, values.size(), run);
    };
    const Trial ours = trial(work.expected, [&] {
      if (!c.one_by_one) return grid.sample(work.positions, values);
      float* value = values.data();
      for (const double *point = points, *end = points + work.positions.size(); point != end; point += 2)
        *value++ = static_cast<float>(grid.at({point, 2}));
    });
    // ASAGI does not decode, so it has less to do than we have.
    const Trial theirs = trial(work.expected_stored, [&] { asagi->look_up(points, values.size(), values.data()); });
    const Trial floor = trial(work.expected, [&] { nearest_floor(cells.get(), kind.shape[0], points, values); });
    const auto figures = bench.medians(9, {ours, asagi ? theirs : nullptr, cells ? floor : nullptr});
    bench.row(name_of(c), "ns", figures[0], "ASAGI", figures[1], c.goal, {.floor = figures[2]});
  }
}

void linear(Bench& bench, const GridKind& kind, const std::string& name) {
  if (!bench.wants(name)) return;
  const std::string path = provide(kind, bench.folder());
  const Grid grid = Grid::open(path, kLinear);
  const std::size_t count = bench.scaled(kPoints), stencils = count / 8;
  const Work work = plan("mesh", kind, count);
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
  const Work stops = plan("mesh", kind, stencils), corners = plan("corners", kind, count);
  const auto figures = bench.medians(
      7, {timed(1e9 / static_cast<double>(stencils),
                [&] { grid.sample(stops.positions, {values.data(), stencils * kind.fields}); }),
          !asagi ? nullptr : checked_nanoseconds(corners.expected, corner_values, kind.fields, stencils, [&] {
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
  const auto figures = bench.medians(3, {timed(1, [&] { Grid::open(path, kNearest); }), theirs});
  bench.row(name, "s", figures[0], "ASAGI", figures[1], 20);
}

void two_threads(Bench& bench, const GridKind& kind, const std::string& name, const gridcache::Options& options) {
  if (!bench.wants(name)) return;
  const Grid grid = Grid::open(provide(kind, bench.folder()), options);
  const std::size_t count = bench.scaled(kPoints);
  const std::array work{plan("mesh", kind, count, 0, 2), plan("mesh", kind, count, 1, 2)};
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
  const Work work = plan("mesh", kind, values.size());
  const Trial ours = checked_nanoseconds(work.expected, values, 1, 1'000'000,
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
  const GridKind large = bench.scaled(kBathymetry), material = bench.scaled(kMaterial);
  const std::vector<NearestCase> on_small{{"mesh", true, 5}, {"mesh", false, 10}, {"random", false, 8}};
  const std::vector<NearestCase> on_large{{"mesh", false, 6}, {"random", false, 8}};
  nearest(bench, bench.scaled(kSmall), "512^2", on_small);
  nearest(bench, bench.scaled(kSmallGaps), "512^2 with gaps", on_small);
  nearest(bench, bench.scaled(kSmallPacked), "512^2 packed", on_small);
  nearest(bench, large, "8192^2", on_large);
  nearest(bench, bench.scaled(kBathymetryGaps), "8192^2 with gaps", on_large);
  nearest(bench, bench.scaled(kBathymetryPacked), "8192^2 packed", on_large);
  linear(bench, large, "sample linear, 8192^2, mesh");
  linear(bench, material, "sample linear, 256^3 x 3, mesh");
  opening(bench, large, "open 256 MiB");
  two_threads(bench, large, "two threads, nearest, 8192^2, mesh", kNearest);
  two_threads(bench, material, "two threads, linear, 256^3 x 3, mesh", kLinear);
  on_demand(bench, bench.scaled(kDeflated), "on_demand, open and sample, deflated 4096^2, mesh");
  MPI_Finalize();
  return bench.exit_status();
}
