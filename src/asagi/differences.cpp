#include "asagi/differences.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

namespace gridcache::compat {
namespace {

using detail::Level;

void differs(const Level& level, std::string_view how) {
  warn(fmt::format("{}: results differ from ASAGI's: {}", level.description.source, how));
}

bool first_time(std::atomic<bool>& told) { return !told.load(std::memory_order_relaxed) && !told.exchange(true); }

}  // namespace

void warn(std::string_view message) { std::fputs(fmt::format("gridcache: {}\n", message).c_str(), stderr); }

void end_job(std::string_view message) {
  warn(message);
  std::fflush(nullptr);
  std::_Exit(1);  // other threads are still running; the launcher ends the other ranks
}

void Differences::announce(const Level& level, bool converts_members) {
  std::vector<std::string> reasons;
  for (const Axis& axis : level.description.axes) {
    if (!axis.even)
      reasons.push_back(fmt::format("axis '{}' is uneven, so the truly nearest cell is taken", axis.name));
    if (axis.name != axis.dimension && axis.size > 1)
      reasons.push_back(fmt::format("'{}' gives the coordinates of dimension '{}', where ASAGI counts 0, 1, 2...",
                                    axis.name, axis.dimension));
  }
  const Field& field = level.description.fields.front();
  if (field.scale_factor != 1 || field.add_offset != 0 || field.unsigned_by_attribute)
    reasons.emplace_back("packed values are decoded (DECODE=OFF gives the raw numbers)");
  if (converts_members) reasons.emplace_back("members are converted to the array's type, not reinterpreted");
  if (!reasons.empty()) differs(level, fmt::to_string(fmt::join(reasons, "; ")));
}

void Differences::saw(const Level& level, const double* point, bool inside, const std::byte* cell) {
  if (!inside && first_time(told_outside_))
    warn(level.outside_message(point) + "; it is clamped, and further ones are only counted");
  for (std::size_t d = 0; inside && d < level.dimensions; ++d) {
    const Axis& axis = level.description.axes[d];
    if (axis.longitude && std::max(axis.lower - point[d], point[d] - axis.upper) > 1e-3 * axis.step &&
        first_time(told_shifted_))
      differs(level, fmt::format("longitudes such as {} are taken around the globe, not clamped", point[d]));
  }
  if (told_missing_.load(std::memory_order_relaxed)) return;
  for (const detail::FieldCodec& codec : level.codecs)
    if (const auto raw = detail::load_as<double>(codec.type, cell + codec.offset_bytes);
        !std::isnan(raw) && std::isnan(codec.decode(cell)) && first_time(told_missing_))
      differs(level, fmt::format("missing values such as {} come back as NaN (DECODE=OFF gives the raw numbers)", raw));
}

}  // namespace gridcache::compat
