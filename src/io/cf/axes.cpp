#include "io/cf/axes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "io/cf/attributes.hpp"
#include "io/cf/auxiliary.hpp"
#include "io/cf/axis_variable.hpp"
#include "io/cf/coordinate_values.hpp"
#include "io/cf/flat_gmt.hpp"
#include "model/axis_geometry.hpp"
#include "model/cell_edges.hpp"
#include "model/units.hpp"

namespace gridcache::detail {
namespace {

using Variables = std::vector<const Variable*>;

bool has_node_offset(const Dataset& dataset, const Variable& data) {
  const auto own = dataset.numbers(&data, "node_offset").values;
  return (own.empty() ? dataset.numbers(nullptr, "node_offset").values : own) == std::vector<long double>{1};
}

/// GDAL, and the libraries that write its attributes, give the centres of pixels.
bool has_pixels(const Dataset& dataset, const Variable& data, const std::vector<Attribute>& grid_mapping) {
  const std::string said = fold(dataset.text(&data, "AREA_OR_POINT") + dataset.text(nullptr, "GDAL_AREA_OR_POINT") +
                                dataset.text(nullptr, "AREA_OR_POINT"));
  if (!said.empty()) return said.starts_with("area");
  return !dataset.text(nullptr, "GDAL").empty() ||
         std::ranges::count(grid_mapping, "GeoTransform", &Attribute::name) > 0;
}

/// Picks the variable that holds each dimension's coordinates.
class AxisFinder {
public:
  AxisFinder(const Dataset& dataset, std::span<const Variable* const> data, const Options& options,
             GridDescription& grid)
      : dataset_{dataset}, data_{data}, dimensions_{data.front()->dimensions}, options_{options}, grid_{grid} {}

  void run() {
    for (const Dimension& dimension : dimensions_) grid_.axes.push_back(one_dimensional_axis(dimension));
    mark_projected(grid_.axes, grid_.grid_mapping);
    if (options_.coordinates != Coordinates::automatic) return;
    for (std::size_t d = 0; d < dimensions_.size(); ++d)
      is_open_.push_back(only_counts(grid_.axes[d]) && !is_chosen(grid_.axes[d]) && dimensions_[d].length > 1);
    for (const Variable* listed : listed_coordinates(dataset_, data_))
      if (listed->is_plain() && listed->dimensions.empty()) add_scalar(*listed);
    std::vector<Auxiliary> auxiliaries = find_auxiliaries(dataset_, data_, std::ranges::count(is_open_, true) > 0);
    keep_chosen(auxiliaries);
    for (const Auxiliary& auxiliary : auxiliaries) consider(auxiliary);
    if (std::ranges::count(is_open_, true) > 0 && !dataset_.text(data_.front(), "coordinate_interpolation").empty())
      refuse("has its coordinates as tie points, which cannot be looked up yet");
  }

private:
  [[nodiscard]] bool is_named(const std::string& name) const {
    return std::ranges::count(options_.axes, name, &AxisChoice::name) > 0;
  }
  [[nodiscard]] bool is_chosen(const Axis& axis) const { return is_named(axis.name) || is_named(axis.dimension); }

  /// The first cause stands.
  void set_refusal(const std::string& message) {
    if (grid_.refusal.empty() && options_.coordinates == Coordinates::automatic) grid_.refusal = message;
  }
  void refuse(const std::string& cause) {
    set_refusal(fmt::format("{}: '{}' {}. To ask by index, set the option axes to {}", dataset_.name(),
                            data_.front()->path, cause, fmt::join(each_text(dimensions_, &Dimension::name), ",")));
  }

  /// The coordinate variable of this very dimension; with `of_any`, else a namesake that is as long.
  [[nodiscard]] const Variable* namesake_of(const Dimension& dimension, bool of_any) const {
    const Variable* found = nullptr;
    for (const Variable& variable : dataset_.variables()) {
      if (!variable.is_plain() || variable.dimensions.size() != 1 || variable.name != dimension.name) continue;
      const bool in_scope = data_.front()->path.starts_with(variable.group_prefix());
      const Dimension& own = variable.dimensions[0];
      const bool serves = of_any ? in_scope && own.length == dimension.length : own.id == dimension.id;
      if (serves && (in_scope || found == nullptr)) found = &variable;  // inner groups come later, so the nearest wins
    }
    return found;
  }

  [[nodiscard]] Variables along(const Dimension& dimension, const Variables& among) const {
    Variables found;
    for (const Variable* variable : among)
      if (variable->is_plain() && variable->dimensions.size() == 1 && variable->dimensions[0].id == dimension.id &&
          std::ranges::count(data_, variable) == 0)
        found.push_back(variable);
    return found;
  }

  Axis axis_from(const Variable* variable, const Dimension& dimension) {
    if (variable == nullptr) return {.name = dimension.name, .dimension = dimension.name, .size = dimension.length};
    Axis axis = label_axis(dataset_, *variable, options_);
    axis.dimension = dimension.name;
    const CoordinateValues values{dataset_, *variable};
    set_nodes(axis, values.read_all(), values.have_float_digits(), options_);
    if (options_.coordinates == Coordinates::automatic) set_refusal(read_edges(dataset_, *variable, axis, options_));
    if (const std::string gathered = dataset_.text(variable, "compress"); !gathered.empty() && !is_chosen(axis))
      refuse(fmt::format("holds only some cells of ({}), listed by '{}', which cannot be looked up yet", gathered,
                         axis.name));
    return axis;
  }

  Axis one_dimensional_axis(const Dimension& dimension) {
    Variables all;
    for (const Variable& variable : dataset_.variables()) all.push_back(&variable);
    const Variables others = along(dimension, all);
    for (const Variable* variable : others)
      if (is_named(variable->name)) return axis_from(variable, dimension);

    const Variable* namesake = namesake_of(dimension, false);
    Variables listed = is_named(dimension.name) ? Variables{} : along(dimension, listed_coordinates(dataset_, data_));
    std::erase(listed, namesake);
    const auto lacks_units = [&](const Variable* one) {
      return !has_units(units_of(dataset_, *one, one->name, options_));
    };
    if (namesake != nullptr || !std::ranges::all_of(listed, lacks_units)) std::erase_if(listed, lacks_units);
    const Variable* fallback = namesake != nullptr ? namesake : namesake_of(dimension, true);
    if (fallback == nullptr && others.size() == 1) fallback = others.front();
    if (listed.empty()) return axis_from(fallback, dimension);

    Axis own = axis_from(namesake, dimension);
    if (!only_counts(own)) return own;
    if (listed.size() == 1) return listed_axis(*listed.front(), dimension, std::move(own));
    if (dimension.length > 1) refuse_choice(dimension, listed.front()->name, listed.back()->name);
    return own;
  }

  /// A listed variable may be a label in no order, such as each station's height.
  Axis listed_axis(const Variable& variable, const Dimension& dimension, Axis counting) {
    try {
      Axis axis = axis_from(&variable, dimension), tried = axis;
      derive_geometry(tried, dataset_.name());
      return axis;
    } catch (const Error& error) {
      set_refusal(fmt::format("{}. To ask by index, set the option axes to {}", error.what(), dimension.name));
      return counting;
    }
  }

  void refuse_choice(const Dimension& dimension, const std::string& one, const std::string& other) {
    refuse(fmt::format("could have '{}' or '{}' as its coordinate along '{}'; name one in the option axes", one, other,
                       dimension.name));
  }

  void add_scalar(const Variable& variable) {
    Axis axis = label_axis(dataset_, variable, options_);
    const std::vector<double> node = CoordinateValues{dataset_, variable}.read({});
    if (!has_units(axis.units) || !std::isfinite(node.front())) return;
    set_nodes(axis, node, false, options_);
    axis.lower = axis.upper = node.front();
    axis.step = kInfinity;
    grid_.slices.push_back(std::move(axis));
  }

  /// Among several longitudes or latitudes, the option `axes` may name one.
  void keep_chosen(std::vector<Auxiliary>& auxiliaries) const {
    const auto is_picked = [&](const Auxiliary& one) { return is_named(one.variable->name); };
    for (const Variable& variable : dataset_.variables())
      if (is_named(variable.name) && std::ranges::count(auxiliaries, &variable, &Auxiliary::variable) == 0 &&
          lies_on(variable, *data_.front()))
        auxiliaries.push_back({&variable, geography_of(label_axis(dataset_, variable, options_)).direction, true});
    for (const Direction direction : {Direction::east, Direction::north}) {
      const auto has_it = [&](const Auxiliary& one) { return one.direction == direction; };
      if (std::ranges::any_of(auxiliaries, [&](const Auxiliary& one) { return has_it(one) && is_picked(one); }))
        std::erase_if(auxiliaries, [&](const Auxiliary& one) { return has_it(one) && !is_picked(one); });
    }
  }

  void consider(const Auxiliary& auxiliary) {
    const Variable& variable = *auxiliary.variable;
    const bool is_geographic = auxiliary.direction != Direction::none;
    // A listed mask or label is no reason to doubt an index that the file spells out.
    const bool has_meaning = is_geographic || has_units(units_of(dataset_, variable, variable.name, options_));
    std::vector<std::size_t> open, nominal;
    for (std::size_t d = 0; d < dimensions_.size(); ++d) {
      Axis& axis = grid_.axes[d];
      if (!variable.spans(dimensions_[d])) continue;
      const bool is_horizontal =
          dimensions_[d].id == variable.dimensions[0].id || dimensions_[d].id == variable.dimensions[1].id;
      const bool claims_degrees = (axis.longitude || axis.latitude) && !axis.projected;
      if (is_open_[d] && (has_meaning || axis.nodes.empty()))
        open.push_back(d);
      else if (is_geographic && auxiliary.is_listed && claims_degrees && !is_chosen(axis))
        nominal.push_back(d);
      else if (is_geographic && is_horizontal && (only_counts(axis) || !claims_degrees) && epoch_of(axis.units).empty())
        axis.projected = true;
    }
    if (open.empty() && nominal.empty()) return;

    Variation variation = survey(dataset_, auxiliary, !open.empty());
    const auto varies_along = [&](std::size_t d) { return std::ranges::count(variation.along, dimensions_[d].id) > 0; };
    const auto found = std::ranges::find_if(open, varies_along);
    if (variation.nodes.empty()) {
      if (found != open.end() || std::ranges::any_of(nominal, varies_along))
        refuse(
            fmt::format("is on a curvilinear grid, which cannot be looked up yet: its coordinate '{}' varies along "
                        "more than one dimension",
                        variable.path));
    } else if (found != open.end()) {
      adopt(variable, std::move(variation), *found);
    }
  }

  void adopt(const Variable& variable, Variation variation, std::size_t d) {
    if (adopted_[d] != nullptr) return refuse_choice(dimensions_[d], adopted_[d]->name, variable.name);
    adopted_[d] = &variable;
    Axis axis = label_axis(dataset_, variable, options_);
    axis.dimension = dimensions_[d].name;
    set_nodes(axis, std::move(variation.nodes), variation.have_float_digits, options_);
    grid_.axes[d] = std::move(axis);
  }

  const Dataset& dataset_;
  std::span<const Variable* const> data_;
  const std::vector<Dimension>& dimensions_;
  const Options& options_;
  GridDescription& grid_;
  std::vector<bool> is_open_;  ///< whether an axis only counts, so that an auxiliary coordinate may take its place
  std::array<const Variable*, kMaxDimensions> adopted_{};
};

}  // namespace

void read_axes(const Dataset& dataset, std::span<const Variable* const> data, const Options& options,
               GridDescription& grid) {
  const Variable& first = *data.front();
  const bool node_offset = has_node_offset(dataset, first);
  grid.grid_mapping = read_grid_mapping(dataset, first);
  if (is_flat_gmt_grid(dataset, first)) {
    grid.axes = flat_gmt_axes(dataset, first, node_offset, options);
  } else if (options.coordinates != Coordinates::none) {
    AxisFinder{dataset, data, options, grid}.run();
  } else {
    for (const Dimension& dimension : first.dimensions)
      grid.axes.push_back({.name = dimension.name, .dimension = dimension.name, .size = dimension.length});
  }

  const bool pixels = has_pixels(dataset, first, grid.grid_mapping);
  for (std::size_t d = 0; d < grid.axes.size(); ++d) {
    Axis& axis = grid.axes[d];
    if (options.coordinates == Coordinates::none)
      axis = {.name = axis.name, .dimension = axis.dimension, .size = axis.size};
    axis.cell_registered = node_offset || (pixels && d < 2);
    if (options.coordinates == Coordinates::automatic) pin_single_node(axis);
    derive_geometry(axis, dataset.name(), options.registration);
  }
}

}  // namespace gridcache::detail
