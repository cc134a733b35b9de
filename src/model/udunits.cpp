#include "model/udunits.hpp"

#include "base/fail.hpp"

#ifdef GRIDCACHE_HAS_UDUNITS
#include <udunits2.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <mutex>

#include <gridcache/netcdf_lock.hpp>
#include "base/text.hpp"

namespace gridcache::detail {
namespace {

using Unit = std::unique_ptr<ut_unit, decltype(&ut_free)>;

/// UDUNITS-2 prints its errors through one handler for the whole process, which may be the caller's.
class Silence {
public:
  Silence() = default;
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;
  ~Silence() { ut_set_error_message_handler(before_); }

private:
  ut_error_message_handler before_ = ut_set_error_message_handler(ut_ignore);
};

Unit parse(const std::string& units) {
  static ut_system* const system = ut_read_xml(nullptr);
  if (system == nullptr)
    fail(ErrorKind::option, "UDUNITS-2 cannot read its database; set UDUNITS2_XML_PATH to its udunits2.xml");
  return {ut_parse(system, std::string{trim(units)}.c_str(), UT_UTF8), ut_free};
}

/// Symbols have a case, but old files and spreadsheets write KM and M/S.
std::string without_capitals(std::string units) {
  if (std::ranges::any_of(units, [](char c) { return c >= 'a' && c <= 'z'; })) return units;
  for (char& c : units) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return units;
}

}  // namespace

UnitConversion convert_by_udunits(const std::string& from, const std::string& to) {
  const std::scoped_lock lock{netcdf_mutex()};  // it is no more thread-safe than netCDF
  const Silence silence;
  Unit source = parse(from), target = parse(to);
  if (!source || !target || ut_are_convertible(source.get(), target.get()) == 0) {
    if (fold(from) == fold(to)) return {};
    if (Unit lower = parse(without_capitals(from))) source = std::move(lower);
    if (Unit lower = parse(without_capitals(to))) target = std::move(lower);
  }
  if (!source || !target)
    fail(ErrorKind::option, "cannot convert '{}' to '{}': UDUNITS-2 does not know '{}'", from, to, source ? to : from);
  const std::unique_ptr<cv_converter, decltype(&cv_free)> converter{ut_get_converter(source.get(), target.get()),
                                                                    cv_free};
  const auto convert = [&](double number) {
    return converter ? cv_convert_double(converter.get(), number) : std::nan("");
  };

  constexpr double kLarge = 0x1p80;  // beside which the offset rounds away
  const UnitConversion conversion{convert(kLarge) / kLarge, convert(0)};
  // It would also turn a speed into a slowness, or decibels into a power.
  const bool is_linear =
      std::abs(convert(2) - conversion(2)) <= 1e-9 * (std::abs(conversion.scale) + std::abs(conversion.offset));
  if (!is_linear || !std::isfinite(conversion(1)))
    fail(ErrorKind::option, "cannot convert '{}' to '{}': they measure different things", from, to);
  return conversion;
}

}  // namespace gridcache::detail
#else
gridcache::UnitConversion gridcache::detail::convert_by_udunits(const std::string& from, const std::string& to) {
  fail(ErrorKind::option, "cannot convert '{}' to '{}': this gridcache was built without UDUNITS-2", from, to);
}
#endif
