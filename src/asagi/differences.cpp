#include "asagi/differences.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>

namespace gridcache::compat {
namespace {

void differs(std::string_view file, std::string_view how) {
  warn(fmt::format("{}: results differ from ASAGI's: {}", file, how));
}

}  // namespace

void warn(std::string_view message) { std::fputs(fmt::format("gridcache: {}\n", message).c_str(), stderr); }

void end_job(std::string_view message) {
  warn(message);
  std::fflush(nullptr);
  std::_Exit(1);  // other threads are still running; the launcher ends the other ranks
}

void Differences::announce(const Grid& level, std::string_view file, bool converts_members, bool interpolates) {
  std::vector<std::string> reasons;
  for (const Axis& axis : level.axes()) {
    if (!axis.even)
      reasons.push_back(
          fmt::format("axis '{}' is uneven, so {}", axis.name,
                      interpolates ? "values are interpolated along it" : "the truly nearest cell is taken"));
    if (axis.name != axis.dimension && axis.size > 1)
      reasons.push_back(fmt::format("'{}' gives the coordinates of dimension '{}', where ASAGI counts 0, 1, 2...",
                                    axis.name, axis.dimension));
  }
  const Field& field = level.fields().front();
  if (field.scale_factor != 1 || field.add_offset != 0 || field.unsigned_by_attribute)
    reasons.emplace_back("packed values are decoded (DECODE=OFF gives the raw numbers)");
  if (converts_members) reasons.emplace_back("members are converted to the array's type, not reinterpreted");
  if (!reasons.empty()) differs(file, fmt::to_string(fmt::join(reasons, "; ")));
}

void Differences::tell(const Event& event) {
  if (event.kind == Event::Kind::error) end_job(event.message);
  const unsigned kind_bit = 1U << static_cast<unsigned>(event.kind);
  const unsigned told_before = kinds_told_.fetch_or(kind_bit);
  if ((told_before & kind_bit) != 0) return;
  if (event.kind == Event::Kind::outside) warn(event.message + "; it is clamped, and further ones are only counted");
  if (event.kind == Event::Kind::longitude_wrapped)
    differs(event.source, fmt::format("longitudes such as {} are taken around the globe, not clamped", event.number));
  if (event.kind == Event::Kind::missing_value)
    differs(event.source,
            fmt::format("missing values such as {} come back as NaN (DECODE=OFF gives the raw numbers)", event.number));
}

}  // namespace gridcache::compat
