// Linear interpolation of random points into floats, beside InterpN and a floor; and the same on a grid as users have
// it: packed shorts, with missing cells and a longitude.
#include <gridcache/grid.hpp>
#include "floors.hpp"
#include "harness.hpp"
#include "huge_pages.hpp"
#include "peer_interpn.hpp"

namespace perf {
namespace {

using gridcache::Grid;

constexpr std::size_t kPoints = 4'000'000;
constexpr double kMostPackedSlowdown = 1.3;

constexpr GridKind kSmallCube{"small_cube", 3, {64, 64, 64}, 1, false};
constexpr GridKind kSmallCubePacked{"small_cube_packed", 3, kSmallCube.shape, 1, false, Content::packed};
constexpr GridKind kCube{"cube", 3, {400, 400, 400}, 1, false};
constexpr GridKind kCubePacked{"cube_packed", 3, kCube.shape, 1, false, Content::packed};

struct Batch {
  std::vector<double> points;
  std::vector<float> expected;
};

double interpolated(const GridKind& kind, const Index& lowest, const std::array<double, 3>& fractions) {
  double sum = 0;
  for (unsigned corner = 0; corner < 1U << kind.dims; ++corner) {
    Index node = lowest;
    double weight = 1;
    for (unsigned d = 0; d < kind.dims; ++d) {
      const bool upper = ((corner >> d) & 1) != 0;
      node[d] += upper ? 1 : 0;
      weight *= upper ? fractions[d] : 1 - fractions[d];
    }
    sum += weight * kind.value(node);
  }
  return sum;
}

/// The same places in every grid of one shape. Longitudes go from -180 to 180, where the file's go from 0 to 360.
Batch random_batch(const GridKind& kind, std::size_t count) {
  // Plain coordinates are multiples of 1/32, which a float holds exactly, so InterpN gets the very same points.
  constexpr auto kPlacesInCell = static_cast<std::uint64_t>(32 * kSpacing);
  std::mt19937_64 random{1};
  Batch batch;
  while (batch.expected.size() < count) {
    Index lowest{};
    std::array<double, 3> fractions{};
    for (unsigned d = 0; d < kind.dims; ++d) {
      lowest[d] = random() % (kind.shape[d] - 1);
      // Never on a node, where rounding would decide whether a missing neighbour has any weight.
      fractions[d] = static_cast<double>(1 + random() % (kPlacesInCell - 1)) / kPlacesInCell;
      const double coordinate = kind.origin(d) + kind.spacing(d) * (static_cast<double>(lowest[d]) + fractions[d]);
      batch.points.push_back(kind.is_longitude(d) && coordinate >= 180 ? coordinate - 360 : coordinate);
    }
    batch.expected.push_back(static_cast<float>(interpolated(kind, lowest, fractions)));
  }
  return batch;
}

bool agree(const std::vector<float>& values, const std::vector<float>& others) {
  constexpr float kTolerance = 8 * 8192 * std::numeric_limits<float>::epsilon();  // 8 roundings of the largest value
  return std::ranges::equal(
      values, others, [](float a, float b) { return std::isnan(b) ? std::isnan(a) : std::abs(a - b) <= kTolerance; });
}

/// Nanoseconds per point of `work`, which must fill `values` with `expected`.
Trial checked(std::vector<float>& values, const std::vector<float>& expected, const std::function<void()>& work) {
  return [&values, &expected, work] {
    values.assign(expected.size(), -1);
    const double seconds = seconds_of(work);
    require(agree(values, expected), "WRONG VALUES");
    return seconds * 1e9 / static_cast<double>(values.size());
  };
}

using Floor = void (*)(const float* cells, std::size_t edge, const double* points, std::span<float> values);

/// Null where there is none: without AVX-512, and for a grid beyond the processor's cache.
Floor floor_for([[maybe_unused]] const GridKind& kind) {
#ifdef PERF_HAS_LINEAR_FLOOR
  if (has_avx512() && kind.cells() <= kSmall.cells()) return kind.dims == 2 ? linear_floor<2> : linear_floor<3>;
#endif
  return nullptr;
}

void linear(Bench& bench, const GridKind& full_size, const GridKind& full_size_packed, double goal) {
  const std::string name = fmt::format("sample linear, {}^{}, random", full_size.shape[0], full_size.dims);
  const std::string packed_name = name + ", packed";
  if (!bench.wants(packed_name)) return;
  const GridKind kind = bench.scaled(full_size), packed_kind = bench.scaled(full_size_packed);
  const gridcache::Options options{.interpolation = gridcache::Interpolation::linear};
  const Grid grid = Grid::open(provide(kind, bench.folder()), options);
  const Grid packed = Grid::open(provide(packed_kind, bench.folder()), options);
  const Batch batch = random_batch(kind, bench.scaled(kPoints));
  const Batch packed_batch = random_batch(packed_kind, bench.scaled(kPoints));

  const HugePageFloats cells = on_huge_pages(cells_of(kind));
  const InterpnLinear interpn = load_interpn();
  const InterpnBatch peer{interpn, kind, cells.get(), batch.points};
  const Floor floor = floor_for(kind);

  std::vector<float> values, peer_values, other_values;
  const Trial ours = checked(values, batch.expected, [&] { grid.sample(batch.points, values); });
  const Trial theirs = checked(peer_values, batch.expected, [&] { peer.sample(peer_values); });
  const Trial ours_packed =
      checked(other_values, packed_batch.expected, [&] { packed.sample(packed_batch.points, other_values); });
  const Trial tuned = checked(other_values, batch.expected,
                              [&] { floor(cells.get(), kind.shape[0], batch.points.data(), other_values); });
  const auto figures = bench.medians(15, {ours, interpn ? theirs : nullptr, ours_packed, floor ? tuned : nullptr});
  if (interpn) require(agree(values, peer_values), "InterpN finds other values");
  bench.row(name, "ns", figures[0], "InterpN", figures[1], goal, {.floor = figures[3]});
  bench.row(packed_name, "ns", figures[2], "plain floats", figures[0], 1 / kMostPackedSlowdown);
}

}  // namespace
}  // namespace perf

int main(int argc, char** argv) {
  using namespace perf;
  Bench bench{argc, argv};
  linear(bench, kSmall, kSmallPacked, 2.5);
  linear(bench, kSmallCube, kSmallCubePacked, 2.5);
  linear(bench, kBathymetry, kBathymetryPacked, 3.5);
  linear(bench, kCube, kCubePacked, 3.5);
  return bench.exit_status();
}
