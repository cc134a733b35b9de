// Many kinds of grid and batch that no other benchmark uses, each beside a bare loop and, where it can answer, ASAGI.
#include <mpi.h>

#include <utility>

#include <gridcache/grid.hpp>
#include "harness.hpp"
#include "peer_asagi.hpp"

namespace perf {
namespace {

using gridcache::Grid;

enum class Spacing { even, descending, uneven, global };

struct Case {
  const char* name;
  std::vector<std::size_t> shape;
  Spacing spacing = Spacing::even;  ///< of x
  std::size_t fields = 1;           ///< above 1, a compound of floats
  std::size_t batch = 0;            ///< 0: all points at once
  bool nested = false;              ///< a second level, with the same values, covers the western half
};

template <class Number>
inline constexpr double kScale = std::is_integral_v<Number> ? 0.5 : 1;

template <class Number, std::size_t Dims>
class Sweep {
public:
  Sweep(Bench& bench, Case kind) : bench_{bench}, case_{std::move(kind)}, path_{bench.folder() + "/sweep.nc"} {
    std::mt19937_64 random{1};
    std::size_t count = case_.fields;
    for (std::size_t d = 0; d < Dims; ++d) {
      strides_[d] = std::exchange(count, count * case_.shape[d]);
      const Spacing spacing = d == 0 ? case_.spacing : Spacing::even;
      const double step = spacing == Spacing::global ? 360 / static_cast<double>(case_.shape[d])
                                                     : (spacing == Spacing::descending ? -25 : 25);
      for (double node = 0; nodes_[d].size() < case_.shape[d];)
        nodes_[d].push_back(
            std::exchange(node, node + (spacing == Spacing::uneven ? static_cast<double>(1 + random() % 50) : step)));
      inverse_steps_[d] = 1 / step;
    }
    for (cells_.reserve(count); cells_.size() < count;) cells_.push_back(static_cast<Number>(random() % 1000));
    values_.resize(bench.scaled(400'000) * case_.fields);
    expected_.resize(values_.size());
    for (std::size_t i = 0; i < bench.scaled(400'000) * Dims; ++i) {
      const double turns = case_.spacing == Spacing::global && i % Dims == 0 ? static_cast<double>(random() % 2) : 0;
      points_.push_back(nodes_[i % Dims].back() * std::uniform_real_distribution{0.0, 1.0}(random)-360 * turns);
    }
    write();
  }

  template <bool Linear>
  void run() {
    gridcache::GridSpec spec{
        .levels = {
            {path_, {.interpolation = Linear ? gridcache::Interpolation::linear : gridcache::Interpolation::nearest}}}};
    if (case_.nested)
      spec.levels.emplace_back(spec.levels[0]).options.region = gridcache::Box{{0}, {nodes_[0].back() / 2}};
    const Grid grid = Grid::open(spec);
    const std::size_t count = points_.size() / Dims, fields = case_.fields,
                      batch = case_.batch > 0 ? case_.batch : count;
    const bool asagi_is_right = !Linear && !case_.nested && kScale<Number> == 1 && case_.spacing <= Spacing::descending;
    const auto asagi = asagi_is_right ? open_with_asagi(path_, fields) : nullptr;
    const auto each_batch = [&](auto call) {
      return 1e9 / static_cast<double>(count) * seconds_of([&] {
               for (std::size_t first = 0; first < count; first += batch) call(&points_[first * Dims], first * fields);
             });
    };
    const auto by_asagi = [&](const double* points, std::size_t first) {
      asagi->look_up(points, batch, Dims, fields, &values_[first]);
    };
    const auto by_loop = [&](const double* points, std::size_t first) {
      bare<Linear>(points, batch, &expected_[first]);
    };
    const auto by_grid = [&](const double* points, std::size_t first) {
      grid.sample({points, batch * Dims}, std::span{&values_[first], batch * fields});
    };
    const auto figures = bench_.medians(5, {[&] { return asagi ? each_batch(by_asagi) : kNone; },
                                            [&] { return each_batch(by_loop); }, [&] { return each_batch(by_grid); }});
    require(std::ranges::equal(values_, expected_, [](float a, float b) { return std::abs(a - b) < 1e-3; }),
            "WRONG VALUES");
    const std::string name = fmt::format("{}, {}", case_.name, Linear ? "linear" : "nearest");
    bench_.row(name, "ns", figures[2], "bare loop", figures[1], 0.5);
    if (asagi) bench_.row(name, "ns", figures[2], "ASAGI", figures[0], 2);
  }

private:
  /// No bounds, missing values or counters, and compiled for the number of dimensions and the type.
  template <bool Linear>
  [[gnu::noinline]] void bare(const double* points, std::size_t count, float* values) const {
    for (const double* end = points + count * Dims; points != end; points += Dims) {
      const Number* cell = cells_.data();
      std::array<double, Dims> weights{};
      for (std::size_t d = 0; d < Dims; ++d) {
        double position = points[d] * inverse_steps_[d];
        if (d == 0 && case_.spacing == Spacing::global)
          position += position < 0 ? static_cast<double>(case_.shape[0]) : 0;
        if (d == 0 && case_.spacing == Spacing::uneven) {
          const auto below = std::ranges::upper_bound(nodes_[0], points[0]) - 1;
          position = static_cast<double>(below - nodes_[0].begin()) + (points[0] - *below) / (below[1] - *below);
        }
        const auto index = static_cast<std::int64_t>(position + (Linear ? 0 : 0.5));
        weights[d] = position - static_cast<double>(index);
        cell += index * strides_[d];
      }
      for (std::size_t f = 0; f < case_.fields; ++f)
        *values++ = static_cast<float>(kScale<Number> * blend < Linear ? Dims : 0 > (cell + f, weights));
    }
  }

  template <std::size_t Left>
  double blend(const Number* cell, const std::array<double, Dims>& weights) const {
    if constexpr (Left == 0) {
      return *cell;
    } else {
      const double lower = blend<Left - 1>(cell, weights);
      return lower + weights[Left - 1] * (blend<Left - 1>(cell + strides_[Left - 1], weights) - lower);
    }
  }

  void write() const {
    int file = 0, variable = 0;
    std::array<int, Dims> ids{};
    std::filesystem::create_directories(bench_.folder());
    check_netcdf(nc_create(path_.c_str(), NC_NETCDF4, &file));
    for (std::size_t d = 0; d < Dims; ++d) {
      const std::string name(1, static_cast<char>('a' + d));
      check_netcdf(nc_def_dim(file, name.c_str(), case_.shape[d], &ids[Dims - 1 - d]));
      check_netcdf(nc_def_var(file, name.c_str(), NC_DOUBLE, 1, &ids[Dims - 1 - d], &variable));
      if (d == 0 && case_.spacing == Spacing::global)
        check_netcdf(nc_put_att_text(file, variable, "units", 12, "degrees_east"));
      check_netcdf(nc_put_var_double(file, variable, nodes_[d].data()));
    }
    nc_type type = std::is_integral_v<Number> ? NC_SHORT : (sizeof(Number) == 4 ? NC_FLOAT : NC_DOUBLE);
    if (case_.fields > 1) check_netcdf(nc_def_compound(file, case_.fields * sizeof(float), "cell", &type));
    for (std::size_t f = 0; f < case_.fields && case_.fields > 1; ++f)
      check_netcdf(nc_insert_compound(file, type, fmt::format("f{}", f).c_str(), f * sizeof(float), NC_FLOAT));
    check_netcdf(nc_def_var(file, "z", type, Dims, ids.data(), &variable));
    if (kScale<Number> != 1)
      check_netcdf(nc_put_att_double(file, variable, "scale_factor", NC_DOUBLE, 1, &kScale<Number>));
    check_netcdf(nc_put_var(file, variable, cells_.data()));
    check_netcdf(nc_close(file));
  }

  Bench& bench_;
  Case case_;
  std::string path_;
  std::array<std::vector<double>, Dims> nodes_;
  std::array<double, Dims> inverse_steps_{};
  std::array<std::size_t, Dims> strides_{};
  std::vector<Number> cells_;
  std::vector<double> points_;
  std::vector<float> values_, expected_;
};

template <class Number, std::size_t Dims>
void sweep(Bench& bench, const Case& kind) {
  if (!bench.wants(kind.name)) return;
  Sweep<Number, Dims> each{bench, kind};
  each.template run<false>();
  each.template run<true>();
}

}  // namespace
}  // namespace perf

int main(int argc, char** argv) {
  using namespace perf;
  MPI_Init(&argc, &argv);  // ASAGI needs it for compounds
  Bench bench{argc, argv};
  const std::vector<std::size_t> map{700, 300};
  for (const Case& kind :
       {Case{.name = "batches of 1", .shape = map, .batch = 1}, Case{.name = "batches of 8", .shape = map, .batch = 8},
        Case{.name = "batches of 100", .shape = map, .batch = 100}, Case{"descending", map, Spacing::descending},
        Case{"uneven", map, Spacing::uneven}, Case{"longitudes a turn away", map, Spacing::global},
        Case{.name = "two levels", .shape = map, .nested = true}, Case{"thin, 2 x 100000", {2, 100'000}}})
    sweep<float, 2>(bench, kind);
  sweep<double, 2>(bench, {"doubles", map});
  sweep<short, 2>(bench, {"packed shorts", map});
  sweep<float, 1>(bench, {"1-D", {5000}});
  sweep<float, 3>(bench, {.name = "21 fields", .shape = {30, 20, 25}, .fields = 21});
  sweep<float, 4>(bench, {"4-D", {30, 20, 25, 12}});
  MPI_Finalize();
  return bench.exit_status();
}
