#include "model/level_match.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "model/units.hpp"

namespace gridcache::detail {
namespace {

/// Whether a name stands at one position in the first list, and at another in the second.
bool is_reordered(const std::vector<std::string>& first, const std::vector<std::string>& second) {
  const auto folded = each_text(first, fold);
  for (std::size_t n = 0; n < first.size(); ++n)
    if (const std::string name = fold(second[n]); name != folded[n] && std::ranges::count(folded, name) > 0)
      return true;
  return false;
}

/// A longitude is known under any name.
std::vector<std::string> roles_of(const std::vector<Axis>& axes) {
  return each_text(axes, [](const Axis& axis) { return axis.longitude ? "longitude" : axis.name; });
}

bool is_coarser_and_wider(const std::vector<Axis>& axes, const std::vector<Axis>& others) {
  bool wider = false;
  for (std::size_t d = 0; d < axes.size(); ++d) {
    const Axis &axis = axes[d], &other = others[d];
    if (other.size == 1) continue;
    const bool encloses = axis.period > 0 || (axis.lower <= other.lower && axis.upper >= other.upper);
    if (!encloses || axis.size == 1 || axis.step < 1.5 * other.step) return false;
    wider |= axis.upper - axis.lower > other.upper - other.lower + 2 * axis.step;
  }
  return wider;
}

/// Why a coordinate would mean another place on the finer axis; else empty.
std::string mismatch_of(const Axis& around, const Axis& axis) {
  if (std::isinf(around.lower) || std::isinf(axis.lower)) return "";
  const auto is_geographic = [](const Axis& one) { return (one.longitude || one.latitude) && !one.projected; };
  const bool fits_degrees = std::max(-axis.lower, axis.upper) <= 2 * kFullCircle;
  if ((is_geographic(around) && (axis.projected || !fits_degrees)) || (around.projected && is_geographic(axis)))
    return "only one is a longitude or latitude; reproject the other";
  if (around.longitude && !axis.longitude &&
      (axis.lower > around.upper + around.step || axis.upper < around.lower - around.step))
    return fmt::format(
        "the first lies outside the longitudes of the second; if it is a longitude too, set file_units {}=degrees_east",
        axis.name);
  const std::string up = fold(text_of(around.attributes, "positive")),
                    own_up = fold(text_of(axis.attributes, "positive"));
  if (!up.empty() && !own_up.empty() && up != own_up)
    return fmt::format("the first counts {} and the second {}; set axes to {}:-1", own_up, up, axis.name);
  const auto calendar_of = [](const Axis& one) { return canonical_calendar(text_of(one.attributes, "calendar")); };
  const auto is_gregorian = [](const std::string& name) { return name == "standard" || name == "proleptic_gregorian"; };
  const std::string calendar = calendar_of(around), own_calendar = calendar_of(axis);
  if (!epoch_of(around.units).empty() && !epoch_of(axis.units).empty() && calendar != own_calendar &&
      !(is_gregorian(calendar) && is_gregorian(own_calendar)))
    return fmt::format("their calendars are {} and {}", own_calendar, calendar);
  return "";
}

/// The name of a parameter that both projections give, and not alike; else empty. Their free text may differ.
std::string first_difference(const std::vector<Attribute>& first, const std::vector<Attribute>& second) {
  const auto is_close = [](double a, double b) { return std::abs(a - b) <= 1e-6 * std::max(std::abs(a), 1.0); };
  if (text_of(first, "grid_mapping_name") == "latitude_longitude") return "";
  for (const Attribute& one : first)
    for (const Attribute& other : second)
      if (one.name == other.name &&
          (one.name == "grid_mapping_name" ? one.text != other.text
                                           : !std::ranges::equal(one.numbers, other.numbers, is_close)))
        return one.name;
  return "";
}

}  // namespace

void require_match(const GridDescription& coarser, const GridDescription& finer) {
  for (const GridDescription* level : {&coarser, &finer})
    if (!level->refusal.empty()) throw Error{ErrorKind::file, level->refusal};
  if (coarser.axes.size() != finer.axes.size() || coarser.fields.size() != finer.fields.size())
    fail(ErrorKind::levels, "levels do not match: {} has {} dimensions and {} fields, but {} has {} and {}",
         coarser.source, coarser.axes.size(), coarser.fields.size(), finer.source, finer.axes.size(),
         finer.fields.size());
  const auto refuse_order = [&](const char* what, const auto& first, const auto& second, auto name,
                                const char* option) {
    fail(ErrorKind::levels, "levels do not match: {} has the {} {}, but {} has {}; order them with the option '{}'",
         coarser.source, what, fmt::join(each_text(first, name), ", "), finer.source,
         fmt::join(each_text(second, name), ", "), option);
  };
  if (is_reordered(each_text(coarser.fields, &Field::name), each_text(finer.fields, &Field::name)))
    refuse_order("fields", coarser.fields, finer.fields, &Field::name, "variables");
  if (is_reordered(roles_of(coarser.axes), roles_of(finer.axes)) ||
      is_reordered(each_text(coarser.axes, &Axis::name), each_text(finer.axes, &Axis::name)))
    refuse_order("axes", coarser.axes, finer.axes, &Axis::name, "axes");

  const auto require_alike = [&](const Axis& around, const Axis& axis) {
    if (const std::string cause = mismatch_of(around, axis); !cause.empty())
      fail(ErrorKind::levels, "levels do not match: '{}' of {} and '{}' of {}: {}", axis.name, finer.source,
           around.name, coarser.source, cause);
  };
  for (std::size_t d = 0; d < finer.axes.size(); ++d) require_alike(coarser.axes[d], finer.axes[d]);
  for (const Axis& fixed : finer.slices)
    if (const auto same = std::ranges::find(coarser.slices, fixed.name, &Axis::name); same != coarser.slices.end())
      require_alike(*same, fixed);
  if (const std::string name = first_difference(coarser.grid_mapping, finer.grid_mapping); !name.empty())
    fail(ErrorKind::levels, "levels do not match: {} and {} have reference systems that differ in {}; reproject one",
         coarser.source, finer.source, name);
  if (is_coarser_and_wider(finer.axes, coarser.axes))
    fail(ErrorKind::levels, "levels go from coarse to fine, but {} is coarser than {} and would hide it", finer.source,
         coarser.source);
}

}  // namespace gridcache::detail
