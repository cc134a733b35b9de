#include "cli/points/point_columns.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "cli/points/column_names.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

std::vector<std::size_t> long_axes(const std::vector<Axis>& axes) {
  std::vector<std::size_t> found;
  for (std::size_t d = 0; d < axes.size(); ++d)
    if (axes[d].size > 1) found.push_back(d);
  return found;
}

/// The units that a column states, as far as they say anything new of a longitude or latitude.
std::string telling_units(const std::string& units, Role role) {
  if (role != Role::longitude && role != Role::latitude) return fold(units) == "utc" ? "" : units;
  const std::string text = fold(units);
  if (text.starts_with("rad")) return "radians";
  if (is_one_of(text, {"m", "km", "ft", "meters", "metres"})) return units;
  const auto points = [&](std::string_view way) {
    const std::string letter{way.front()};
    return text.ends_with(way) || text == letter || text.ends_with(" " + letter) || text.ends_with("_" + letter) ||
           text == "deg" + letter || text == "\u00b0" + letter;
  };
  return points(role == Role::longitude ? "west" : "south") ? "-1 degree" : "";
}

class ColumnMatcher {
public:
  ColumnMatcher(const ColumnFacts& facts, const std::vector<Axis>& axes, const std::string& where)
      : facts_{facts},
        headings_(facts.names.begin(), facts.names.end()),
        axes_{axes},
        where_{where},
        found_(axes.size()) {}

  std::vector<AxisColumn> match() {
    for (const Match quality :
         {Match::exact, Match::by_spelling, Match::by_word, Match::by_convention, Match::by_position})
      for (std::size_t d = 0; d < axes_.size(); ++d)
        if (!found_[d]) match_by_name(d, quality);
    const bool names_tell = std::ranges::any_of(found_, [](const auto& one) { return one.has_value(); }) ||
                            std::ranges::any_of(headings_, [](const Heading& one) { return one.role != Role::none; });
    std::vector<AxisColumn> columns = names_tell ? named_columns() : columns_by_position();
    for (AxisColumn& each : columns) convert_units(each);
    return columns;
  }

private:
  [[nodiscard]] bool is_taken(std::size_t column) const {
    return std::ranges::any_of(found_, [&](const auto& one) { return one && one->column == column; });
  }

  void match_by_name(std::size_t d, Match quality) {
    // A z beside x and y is as often a value, so it does not stand for an axis that may be left out.
    if (quality == Match::by_position && axes_[d].size == 1) return;
    std::optional<AxisColumn>& found = found_[d];
    for (std::size_t column = 0; column < headings_.size(); ++column) {
      if (is_taken(column) || match_of(headings_[column], axes_, d) != quality) continue;
      if (found)
        fail(ErrorKind::file, "{}: both '{}' and '{}' could be the coordinate '{}'; rename one", where_,
             facts_.names[found->column], facts_.names[column], axes_[d].name);
      found = {d, column, quality == Match::by_position};
    }
  }

  [[nodiscard]] std::vector<AxisColumn> named_columns() const {
    std::vector<AxisColumn> columns;
    for (std::size_t d = 0; d < axes_.size(); ++d) {
      if (const auto& found = found_[d])
        columns.push_back(*found);
      else if (axes_[d].size > 1)
        refuse_missing(d);
    }
    if (columns.empty()) refuse_missing(0);
    return columns;
  }

  /// A spare column that is meant for the axis, but would mean another place on it.
  [[nodiscard]] const Heading* mistaken_for(std::size_t d) const {
    const Role role = role_of(axes_[d]);
    for (std::size_t column = 0; column < headings_.size(); ++column) {
      const Role other = headings_[column].role;
      const bool is_opposite = (role == Role::down && other == Role::up) || (role == Role::up && other == Role::down);
      const bool needs_projection =
          (other == Role::longitude || other == Role::latitude) && d < 2 && is_not_in_degrees(axes_[d]);
      if (!is_taken(column) && (is_opposite || needs_projection)) return &headings_[column];
    }
    return nullptr;
  }

  [[noreturn]] void refuse_missing(std::size_t d) const {
    const Axis& axis = axes_[d];
    const Heading* mistaken = mistaken_for(d);
    if (mistaken != nullptr && (mistaken->role == Role::up || mistaken->role == Role::down))
      fail(ErrorKind::file,
           "{0}: no column is named '{1}', and '{2}' counts the other way; the option axes={1}:-1 turns the axis round",
           where_, axis.name, mistaken->text);
    if (mistaken != nullptr)
      fail(ErrorKind::file,
           "{}: the column '{}' is a longitude or latitude, but the axis '{}' {}; give the grid's own {}", where_,
           mistaken->text, with_units(axis.name, axis.units),
           axis.projected ? "is that of a projected or rotated grid" : "is not in degrees",
           needed_coordinates(axes_) + (axis.longitude || axis.latitude ? ", headed x and y" : ""));
    fail(ErrorKind::file,
         "{}: no column is named '{}'; the grid needs {}, and the header has {}. Rename one, or fix the axis with the "
         "option slice",
         where_, axis.name, needed_coordinates(axes_), fmt::join(facts_.names, ", "));
  }

  [[nodiscard]] std::vector<AxisColumn> columns_by_position() const {
    std::vector<std::size_t> numeric;
    for (std::size_t column = 0; column < facts_.numeric.size(); ++column)
      if (facts_.numeric[column]) numeric.push_back(column);
    const auto is_label = [&](std::size_t column) {
      const auto words =
          column < headings_.size() ? words_of(headings_[column].text) : std::vector<std::string>{"none"};
      return words.empty() || is_one_of(words.back(), {"id", "index", "no", "nr", "number", "station", "#"});
    };
    if (numeric.size() - static_cast<std::size_t>(std::ranges::count_if(numeric, is_label)) >= least_coordinates(axes_))
      std::erase_if(numeric, is_label);

    std::vector<AxisColumn> columns = columns_by_count(std::min(numeric.size(), axes_.size()), axes_);
    if (columns.empty())
      fail(ErrorKind::file, "{}: the grid needs {}, but the points have {}", where_, needed_coordinates(axes_),
           numeric.size());
    for (AxisColumn& each : columns) each = {each.axis, numeric[each.column], true};
    return columns;
  }

  void convert_units(AxisColumn& each) const {
    if (each.column >= headings_.size()) return;
    const Axis& axis = axes_[each.axis];
    const Heading& heading = headings_[each.column];
    std::string units = fold(heading.text) == fold(axis.name) ? "" : heading.units;
    if (units.empty() && each.column < facts_.units.size()) units = facts_.units[each.column];
    units = telling_units(units, role_of(axis));
    const std::string own = axis.longitude || axis.latitude ? "degree" : axis.units;
    each.declares_units = !units.empty() && own.empty();
    if (each.declares_units) each.units = units;
    if (units.empty() || own.empty()) return;
    try {
      // A column in days on an axis in hours since some date counts from that date too.
      const std::size_t since = own.find(" since ");
      const bool needs_epoch = since != std::string::npos && units.find(" since ") == std::string::npos;
      each.conversion =
          unit_conversion(needs_epoch ? units + own.substr(since) : units, own, text_of(axis.attributes, "calendar"));
    } catch (const Error& error) {
      fail(ErrorKind::file, "{}: the column '{}', for the axis '{}': {}; respell its units, or set file_units", where_,
           heading.text, axis.name, error.what());
    }
    if (!each.conversion.is_identity()) each.units = units;
  }

  const ColumnFacts& facts_;
  std::vector<Heading> headings_;
  const std::vector<Axis>& axes_;
  const std::string& where_;
  std::vector<std::optional<AxisColumn>> found_;  ///< for each axis
};

}  // namespace

std::vector<AxisColumn> match_columns(const ColumnFacts& facts, const std::vector<Axis>& axes,
                                      const std::string& where) {
  return ColumnMatcher{facts, axes, where}.match();
}

std::vector<AxisColumn> columns_by_count(std::size_t count, const std::vector<Axis>& axes) {
  std::vector<AxisColumn> columns;
  for (std::size_t d = 0; d < axes.size(); ++d)
    if (count == axes.size() || axes[d].size > 1) columns.push_back({d, columns.size()});
  return columns.size() == count ? columns : std::vector<AxisColumn>{};
}

std::size_t least_coordinates(const std::vector<Axis>& axes) {
  return std::max<std::size_t>(long_axes(axes).size(), 1);
}

std::string needed_coordinates(const std::vector<Axis>& axes) {
  const auto list = [](const std::vector<std::string>& names) {
    return fmt::format("{} coordinates ({})", names.size(), fmt::join(names, ", "));
  };
  const auto needed = each_text(long_axes(axes), [&](std::size_t d) { return axes[d].name; });
  const std::string all = list(each_text(axes, &Axis::name));
  return needed.empty() || needed.size() == axes.size() ? all : list(needed) + " or " + all;
}

}  // namespace gridcache::cli
