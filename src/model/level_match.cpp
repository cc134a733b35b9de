#include "model/level_match.hpp"

#include <fmt/format.h>

#include "base/fail.hpp"
#include "base/text.hpp"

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

}  // namespace

void require_match(const GridDescription& coarser, const GridDescription& finer) {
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

  for (std::size_t d = 0; d < finer.axes.size(); ++d) {
    const Axis &around = coarser.axes[d], &axis = finer.axes[d];
    if (around.longitude && !axis.longitude && axis.size > 1 &&
        (axis.lower > around.upper + around.step || axis.upper < around.lower - around.step))
      fail(ErrorKind::levels,
           "levels do not match: '{}' of {} lies outside the longitudes of {}; give it the units degrees_east",
           axis.name, finer.source, coarser.source);
  }
  if (is_coarser_and_wider(finer.axes, coarser.axes))
    fail(ErrorKind::levels, "levels go from coarse to fine, but {} is coarser than {} and would hide it", finer.source,
         coarser.source);
}

}  // namespace gridcache::detail
