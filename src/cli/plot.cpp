#include <fmt/format.h>

#include <numeric>
#include <random>

#include "base/fail.hpp"
#include "base/number_type.hpp"
#include "base/text.hpp"
#include "cli/axis_order.hpp"
#include "cli/figure.hpp"
#include "cli/lattice.hpp"
#include "cli/level_axes.hpp"
#include "cli/output_file.hpp"
#include "cli/points/coverage.hpp"
#include "cli/points/point_stream.hpp"
#include "cli/subcommands.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

/// Which axes are drawn, and where the others are cut.
struct Slice {
  std::vector<std::size_t> drawn;
  std::vector<std::vector<double>> nodes;
  std::string caption;

  /// `fixed` are those that the grid's own options have dropped.
  Slice(const std::vector<Axis>& axes, const std::vector<Axis>& fixed, const std::vector<std::string>& cuts)
      : nodes(axes.size()) {
    for (const Axis& axis : fixed) add_caption(axis, axis.node(0));
    const auto names = each_text(axes, &Axis::name);
    for (const std::string& cut : cuts) {
      const auto sides = split(cut, "=");
      const auto value = sides.size() == 2 ? parse_number(sides[1]) : std::nullopt;
      if (!value) throw UsageError{fmt::format("--slice: '{}' is not AXIS=VALUE", cut)};
      const auto d = static_cast<std::size_t>(std::ranges::find(names, fold(sides[0]), fold) - names.begin());
      if (d == names.size())
        throw UsageError{fmt::format("--slice: no axis '{}'; {}", sides[0], suggest(sides[0], names))};
      if (!axes[d].covers(*value))
        throw UsageError{fmt::format("--slice: {} runs from {} to {}", names[d], axes[d].lower, axes[d].upper)};
      nodes[d] = {*value};
    }
    for (std::size_t d = 0; d < axes.size(); ++d) {
      if (nodes[d].empty() && axes[d].size > 1 && drawn.size() < 2) {
        drawn.push_back(d);
        continue;
      }
      // The first node may lie on the edge of the second cell.
      nodes[d].resize(
          1, axes[d].edges.empty() ? axes[d].node(0) : std::midpoint(axes[d].cell_begin(0), axes[d].cell_end(0)));
      add_caption(axes[d], nodes[d][0]);
    }
    if (drawn.empty()) throw UsageError{"no axis with more than one node is left to draw"};
  }

  void add_caption(const Axis& axis, double coordinate) {
    caption += fmt::format(", {} = {:.7g}{}{}", axis.name, coordinate, axis.units.empty() ? "" : " ", axis.units);
  }
};

/// A bounded, even sample of the points, taken apart for those inside and outside so that a few strays still show.
struct Marks {
  static constexpr std::size_t kMost = 100'000;
  std::array<std::vector<std::array<double, 2>>, 2> by_inside;
  std::array<std::uint64_t, 2> seen{};

  void add(const std::array<double, 2>& place, bool inside) {
    auto& kept = by_inside[inside ? 1 : 0];
    const std::uint64_t slot = random() % ++seen[inside ? 1 : 0];
    if (kept.size() < kMost)
      kept.push_back(place);
    else if (slot < kMost)
      kept[slot] = place;
  }

  std::mt19937_64 random{1};
};

/// The axes with the bounds that are drawn: the region that was asked for, and not the coarse nodes around it.
std::vector<Axis> drawn_axes(const Grid& grid, const Box& region) {
  std::vector<Axis> axes;
  for (const LevelAxis& each : level_axes(grid, region)) {
    Axis& axis = axes.emplace_back(grid.axes()[axes.size()].size > 1 ? grid.axes()[axes.size()] : each.axis);
    const double turn =
        axis.longitude ? turns_towards(std::midpoint(axis.lower, axis.upper), std::midpoint(each.least, each.most)) : 0;
    if (each.spans_levels) std::tie(axis.lower, axis.upper) = std::pair{each.least, each.most};
    if (axis.size == 1 || each.least >= each.most) continue;
    if (each.has_least) axis.lower = std::max(axis.lower, each.least + turn);
    if (each.has_most) axis.upper = std::min(axis.upper, std::max(each.most + turn, axis.lower + 1e-6 * axis.step));
  }
  return axes;
}

class Plot {
public:
  Plot(const Grid& grid, const Box& region, const PlotArguments& arguments)
      : grid_{grid},
        axes_{drawn_axes(grid, region)},
        arguments_{arguments},
        slice_{axes_, grid.description().slices, arguments.slices} {
    for (std::size_t n = 0; n < slice_.drawn.size(); ++n) view_[n] = {axis(n).lower, axis(n).upper};
  }

  /// Widens the view for points outside, by up to the grid's own size on each side.
  std::string read_points(const std::string& doubt) {
    if (!arguments_.points.empty()) {
      Coverage coverage{grid_.axes()};
      PointStream stream{arguments_.points};
      const PointFormat format =
          format_for(grid_.description(), doubt, stream.start(), stream.name(), arguments_.decimal);
      announce_guesses(format, grid_.description());
      for_each_point(stream, format, grid_.axes(), [&](std::span<const double> point) {
        std::array<double, 2> place{};
        for (std::size_t n = 0; n < slice_.drawn.size(); ++n) {
          place[n] = axis(n).nearest_turn(point[slice_.drawn[n]]);
          const double span = axis(n).upper - axis(n).lower;
          if (place[n] < axis(n).lower)
            view_[n][0] = std::min(view_[n][0], std::max(place[n], axis(n).lower - span) - span / 30);
          if (place[n] > axis(n).upper)
            view_[n][1] = std::max(view_[n][1], std::min(place[n], axis(n).upper + span) + span / 30);
        }
        const bool inside = coverage.add(point);
        if (!std::isnan(place[0] + place[1])) marks_.add(place, inside);
      });
      note_ = fmt::format("{} points; {} outside the grid{}", coverage.count(), coverage.outside(),
                          coverage.outside() > 0 ? ", in red" : "");
    }
    return fmt::format("{},{},{},{}", view_[0][0], view_[0][1], view_[1][0], view_[1][1]);
  }

  void sample(const Job& job, const std::vector<double>& view) {
    view_ = {{{view[0], view[1]}, {view[2], view[3]}}};
    pixels_ = {Figure::area_width(arguments_.width), 0};
    // True to shape where both axes have one unit, unless that makes a sliver.
    const double aspect = (view[3] - view[2]) / (view[1] - view[0]);
    const bool alike = is_map() && (axis(0).units == axis(1).units ||
                                    (axis(0).units.starts_with("degree") && axis(1).units.starts_with("degree")));
    pixels_[1] = static_cast<int>(pixels_[0] * (alike && aspect > 0.25 && aspect < 2 ? aspect : 0.65));
    if (is_map() && fold(text_of(axis(1).attributes, "positive")) == "down") std::swap(view_[1][0], view_[1][1]);
    for (std::size_t n = 0; n < slice_.drawn.size(); ++n)
      for (int pixel = 0; pixel < pixels_[n]; ++pixel)
        slice_.nodes[slice_.drawn[n]].push_back(std::lerp(view_[n][0], view_[n][1], (pixel + 0.5) / pixels_[n]));
    sample_lattice(job, grid_, slice_.nodes, "plot", [&](const IndexBox& /*slab*/, std::span<const double> values) {
      for (std::size_t i = 0; i < values.size(); i += grid_.fields().size()) values_.push_back(values[i]);
    });
  }

  [[nodiscard]] Figure draw(const std::string& title, const std::vector<double>& range) const {
    const auto scale = [&](std::size_t n) {
      return Scale{view_[n][0], view_[n][1], with_units(axis(n).name, axis(n).units)};
    };
    const Scale values = value_scale(range);
    Figure figure{arguments_.width, pixels_[1], scale(0), is_map() ? scale(1) : values};
    const auto beyond = [&](std::size_t n, int pixel) {
      const double x = slice_.nodes[slice_.drawn[n]][static_cast<std::size_t>(pixel)];
      return x < axis(n).lower || x > axis(n).upper || (!axis(n).edges.empty() && !axis(n).covers(x));
    };
    if (is_map())
      figure.draw_map(values_, [&](int column, int row) { return beyond(0, column) || beyond(1, row); }, values);
    else
      figure.draw_curve(values_);
    for (const bool inside : {true, false}) {
      const auto& places = marks_.by_inside[inside ? 1 : 0];
      for (const auto& [x, y] : places) figure.draw_point(x, is_map() ? y : values.low, inside, places.size() > 2000);
    }
    figure.draw_frame(fmt::format("{}: {}{}", title, grid_.fields().front().name, slice_.caption), note_);
    return figure;
  }

private:
  [[nodiscard]] bool is_map() const { return slice_.drawn.size() == 2; }
  [[nodiscard]] const Axis& axis(std::size_t n) const { return axes_[slice_.drawn[n]]; }

  [[nodiscard]] Scale value_scale(const std::vector<double>& range) const {
    Scale scale{kInfinity, -kInfinity, with_units(grid_.fields().front().name, grid_.fields().front().units)};
    for (const double value : range.empty() ? values_ : range)
      if (std::abs(value) < 1e300)
        std::tie(scale.low, scale.high) = std::pair{std::min(scale.low, value), std::max(scale.high, value)};
    if (scale.low > scale.high) scale.low = scale.high = 0;
    const double span = scale.high - scale.low;
    const double margin = span > 1e-12 * std::abs(scale.low) && span > 1e-300
                              ? (is_map() || !range.empty() ? 0 : span / 20)
                              : std::max(std::abs(scale.low) / 10, 1.0);
    return {scale.low - margin, scale.high + margin, scale.label};
  }

  const Grid& grid_;
  std::vector<Axis> axes_;
  const PlotArguments& arguments_;
  Slice slice_;
  std::array<std::array<double, 2>, 2> view_{};
  std::array<int, 2> pixels_{};
  Marks marks_;
  std::string note_;
  std::vector<double> values_;
};

}  // namespace

void plot(const Job& job, const SourceArguments& source, const PlotArguments& arguments) {
  const std::vector<double> range = numbers_of("--range", arguments.range);
  if (!range.empty() && !(range.size() == 2 && range[0] < range[1])) throw UsageError{"--range: give LOW,HIGH"};
  GridSpec spec = resolve(job, source);
  crop_only_level_0(spec, source);
  for (LevelSpec& level : spec.levels) {  // pixels outside are left blank
    Options& options = level.options;
    std::erase_if(options.outside_along, [&](const auto& entry) { return !options.slice.contains(entry.first); });
    options.outside = Outside::clamp;
  }
  prefer(spec, source, "missing", "nan");
  prefer(spec, source, "storage", "on_demand");  // a picture needs few of a large grid's cells
  std::optional<OutputFile> output;
  job.on_leader([&] { output.emplace(arguments.output, source, spec, arguments.points); });

  const std::string doubt = put_longitude_first(spec, job.ranks().describe(spec));
  Grid grid = job.ranks().open(spec);
  job.together([&] {
    if (!grid.description().refusal.empty()) throw Error{ErrorKind::file, grid.description().refusal};
  });
  Plot picture{grid, spec.levels.front().options.region.value_or(Box{}), arguments};
  picture.sample(job, numbers_of("the view", job.from_leader([&] { return picture.read_points(doubt); })));
  job.on_leader([&] {
    const std::string title = spec.name.empty() ? spec.levels.front().file.filename().string() : spec.name;
    picture.draw(title, range).save(output.value().draft(), arguments.output);
    output.value().commit();
  });
  grid.close();
}

}  // namespace gridcache::cli
