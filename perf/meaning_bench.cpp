// What the rules of a file's meaning cost: cell edges, gaps and discontinuities beside a merely uneven axis, and
// converted units beside none. The grid is 700 x 300 floats, and the points are random.
#include <numeric>

#include <gridcache/grid.hpp>
#include "harness.hpp"

namespace perf {
namespace {

using gridcache::Grid;

constexpr std::size_t kWidth = 700, kHeight = 300, kPoints = 2'000'000;
constexpr double kMostSlowdown = 1.2;
constexpr double kNoise = 1.05;

enum class Cells { uneven, edges, gaps, discontinuities };

struct XAxis {
  std::vector<double> nodes, edges;

  explicit XAxis(Cells cells) {
    std::mt19937_64 random{1};
    for (double begin = 0; nodes.size() < kWidth;) {
      const auto width = static_cast<double>(1 + random() % 50);
      const bool repeats = cells == Cells::discontinuities && nodes.size() % 10 == 5;
      nodes.push_back(repeats ? nodes.back() : begin + width / 4);
      edges.insert(edges.end(), {begin, begin + width});
      begin += width + (cells == Cells::gaps && nodes.size() % 10 == 5 ? 20 : 0);
    }
  }
};

/// Each cell holds its row, in km, so that every method has a value to check.
std::string write_grid(const Bench& bench, const XAxis& x, bool has_bounds, const std::string& name) {
  std::filesystem::create_directories(bench.folder());
  std::string path = fmt::format("{}/meaning-{}.nc", bench.folder(), name);
  std::vector<double> y(kHeight);
  std::ranges::iota(y, 0);
  int file = 0, variable = 0;
  check_netcdf(nc_create(path.c_str(), NC_NETCDF4, &file));
  const std::array dimensions{define_axis(file, "y", y, NC_DOUBLE, "km"),
                              define_axis(file, "x", x.nodes, NC_DOUBLE, "km")};
  if (has_bounds) {
    std::array sides{dimensions[1], 0};
    check_netcdf(nc_inq_varid(file, "x", &variable));
    check_netcdf(nc_put_att_text(file, variable, "bounds", 1, "b"));
    check_netcdf(nc_def_dim(file, "side", 2, &sides[1]));
    check_netcdf(nc_def_var(file, "b", NC_DOUBLE, 2, sides.data(), &variable));
    check_netcdf(nc_put_var_double(file, variable, x.edges.data()));
  }
  check_netcdf(nc_def_var(file, "z", NC_FLOAT, 2, dimensions.data(), &variable));
  check_netcdf(nc_put_att_text(file, variable, "units", 2, "km"));
  std::vector<double> cells;
  for (const double row : y) cells.insert(cells.end(), kWidth, row);
  check_netcdf(nc_put_var_double(file, variable, cells.data()));
  check_netcdf(nc_close(file));
  return path;
}

class Workload {
public:
  /// `unit` is how many of the caller's make a kilometre.
  Workload(const Bench& bench, Cells cells, bool linear, double unit = 1)
      : unit_{unit}, linear_{linear}, grid_{open(bench, cells)} {
    const gridcache::Axis& x = grid_.axes()[0];
    std::mt19937_64 random{2};
    while (points_.size() < 2 * bench.scaled(kPoints)) {
      const double along_x = std::uniform_real_distribution{x.nodes.front(), x.nodes.back()}(random);
      if (x.covers(along_x))
        points_.insert(points_.end(), {along_x, unit * (static_cast<double>(random() % (kHeight - 1)) + 0.25)});
    }
    values_.resize(points_.size() / 2);
  }

  Trial trial(bool in_one_batch) {
    return [this, in_one_batch] {
      std::ranges::fill(values_, -1);
      const double seconds = seconds_of([&] {
        if (in_one_batch) return grid_.sample(points_, values_);
        for (std::size_t i = 0; i < values_.size(); ++i)
          values_[i] = static_cast<float>(grid_.at({&points_[2 * i], 2}));
      });
      for (std::size_t i = 0; i < values_.size(); ++i)
        require(std::abs(values_[i] - points_[2 * i + 1] + (linear_ ? 0 : unit_ / 4)) < 1e-3 * unit_, "WRONG VALUES");
      return seconds * 1e9 / static_cast<double>(values_.size());
    };
  }

private:
  [[nodiscard]] Grid open(const Bench& bench, Cells cells) const {
    gridcache::Options options;
    options.set("interpolation", linear_ ? "linear" : "nearest");
    if (unit_ != 1) options.set("units", "x=m,y=m,z=m");
    const std::string path = write_grid(bench, XAxis{cells}, cells == Cells::edges || cells == Cells::gaps,
                                        std::to_string(static_cast<int>(cells)));
    Grid grid = Grid::open(path, options);
    std::filesystem::remove(path);
    return grid;
  }

  double unit_;
  bool linear_;
  Grid grid_;
  std::vector<double> points_;
  std::vector<float> values_;
};

}  // namespace
}  // namespace perf

int main(int argc, char** argv) {
  using namespace perf;
  Bench bench{argc, argv};
  for (const bool linear : {false, true}) {
    Workload uneven{bench, Cells::uneven, linear}, edges{bench, Cells::edges, linear}, gaps{bench, Cells::gaps, linear},
        jumps{bench, Cells::discontinuities, linear}, converted{bench, Cells::uneven, linear, 1000};
    for (const bool batch : {true, false}) {
      const auto ns = bench.medians(
          21, {uneven.trial(batch), edges.trial(batch), gaps.trial(batch), jumps.trial(batch), converted.trial(batch)});
      const std::string work = fmt::format("{} {}, ", batch ? "sample" : "at", linear ? "linear" : "nearest");
      bench.row(work + "cell edges", "ns", ns[1], "uneven", ns[0], 1 / kMostSlowdown);
      bench.row(work + "cell edges with gaps", "ns", ns[2], "uneven", ns[0], 1 / kMostSlowdown);
      bench.row(work + "discontinuities", "ns", ns[3], "uneven", ns[0], 1 / kMostSlowdown);
      bench.row(work + "converted units", "ns", ns[4], "as stored", ns[0], 1 / kNoise);
    }
  }
  return bench.exit_status();
}
