#include "io/cf/fields.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/fail.hpp"
#include "base/number_type.hpp"
#include "base/text.hpp"
#include "io/cf/attributes.hpp"
#include "model/units.hpp"

namespace gridcache::detail {
namespace {

NumberType as_unsigned(NumberType type) {
  switch (type) {
    case NumberType::int8: return NumberType::uint8;
    case NumberType::int16: return NumberType::uint16;
    case NumberType::int32: return NumberType::uint32;
    case NumberType::int64: return NumberType::uint64;
    default: return type;
  }
}

double circle_of(const Field& field) {
  if (!text_of(field.attributes, "standard_name").ends_with("_direction")) return 0;
  // As in "degree", "degrees_true" or "Deg T". A component along a direction has other units.
  if (fold(field.units).starts_with("deg") || is_plain_degrees(field.units)) return kFullCircle;
  return is_one_of(fold(field.units), {"rad", "radian", "radians"}) ? 2 * std::numbers::pi : 0;
}

class FieldDecoding {
public:
  FieldDecoding(const Dataset& dataset, const Variable& variable, Field& field)
      : dataset_{dataset}, variable_{variable}, field_{field}, stored_type_{field.type} {}

  void apply() {
    field_.scale_factor = factor("scale_factor", 1);
    field_.add_offset = factor("add_offset", 0);
    if (is_unsigned()) field_.type = as_unsigned(stored_type_);
    field_.unsigned_by_attribute = field_.type != stored_type_;
    read_missing_values();
    read_valid_range();
  }

private:
  [[nodiscard]] bool is_packed() const {
    return !is_floating(stored_type_) && (field_.scale_factor != 1 || field_.add_offset != 0);
  }

  /// Classic files have no unsigned byte, and say so by a valid range that passes 127.
  [[nodiscard]] bool is_unsigned() const {
    if (const std::string said = fold(dataset_.text(&variable_, "_Unsigned")); !said.empty()) return said == "true";
    if (stored_type_ != NumberType::int8) return false;
    NumberAttribute limits = dataset_.numbers(&variable_, "valid_range");
    if (limits.values.size() != 2) limits = dataset_.numbers(&variable_, "valid_max");
    if (limits.values.empty() || (is_packed() && is_floating(limits.type))) return false;
    const long double least = limits.values.front(), most = limits.values.back();
    return least >= 0 && (most > 127 || most < least);  // 255 is -1 in a signed byte
  }

  double factor(const char* name, double absent) const {
    const auto values = dataset_.numbers(&variable_, name).values;
    if (values.empty() && dataset_.text(&variable_, name).empty()) return absent;
    if (values.size() != 1 || !std::isfinite(values[0]))
      fail(ErrorKind::file, "{}: the {} of '{}' is not one finite number", dataset_.name(), name, variable_.path);
    return static_cast<double>(values[0]);
  }

  /// An attribute's number as a cell would hold it; writers often give attributes another type than the variable.
  [[nodiscard]] long double as_stored(long double value) const {
    if (field_.type == NumberType::float32) return static_cast<float>(value);
    return field_.type != stored_type_ && value < 0 ? value + number_count() : value;
  }
  [[nodiscard]] long double number_count() const {
    return std::ldexp(1.0L, 8 * static_cast<int>(size_of(stored_type_)));
  }

  /// An attribute of another type matches in the narrower of the two.
  void add_missing(NumberType attribute_type, long double value) {
    const bool cells_are_wider =
        field_.type == NumberType::float64 || (!is_floating(field_.type) && std::abs(value) > 0x1p24L);
    if (attribute_type == NumberType::float32 && cells_are_wider && std::isfinite(value))
      field_.missing_as_floats.push_back(static_cast<float>(value));
    value = as_stored(value);
    if (!is_floating(field_.type) && !is_floating(attribute_type) && value >= -number_count() / 2 &&
        value < number_count())
      value = visit_type(field_.type, [&]<class Number>(Number) {  // the same bits, as for 255 on a signed byte
        return value < 0 ? static_cast<long double>(static_cast<Number>(static_cast<std::int64_t>(value)))
                         : static_cast<long double>(static_cast<Number>(static_cast<std::uint64_t>(value)));
      });
    if (std::ranges::count(field_.missing_values, value) == 0) field_.missing_values.push_back(value);
  }

  void read_missing_values() {
    NumberAttribute fill = dataset_.numbers(&variable_, "_FillValue");
    if (const auto element = dataset_.fill_element(variable_); !element.empty())
      fill = {stored_type_, {load_as<long double>(stored_type_, &element[field_.offset_bytes])}};
    // A byte's range is too small to give up a value unasked, and read as unsigned, the default is in mid-range.
    const auto default_fill = dataset_.default_fill(stored_type_);
    const bool may_be_a_value = size_of(stored_type_) == 1 || field_.type != stored_type_;
    if (fill.values.empty() && default_fill && (!may_be_a_value || dataset_.has_unwritten_cells(variable_)))
      fill = {stored_type_, {*default_fill}};
    for (const NumberAttribute& attribute : {fill, dataset_.numbers(&variable_, "missing_value")})
      for (const long double value : attribute.values) add_missing(attribute.type, value);
  }

  void read_valid_range() {
    const NumberAttribute range = dataset_.numbers(&variable_, "valid_range");
    if (range.values.size() == 2) {
      limit(range.type, range.values[0], true);
      limit(range.type, range.values[1], false);
      return;
    }
    for (const bool lower : {true, false})
      if (const auto bound = dataset_.numbers(&variable_, lower ? "valid_min" : "valid_max"); bound.values.size() == 1)
        limit(bound.type, bound.values[0], lower);
  }

  void limit(NumberType attribute_type, long double bound, bool lower) {
    if (std::isnan(bound)) return;
    // Floating-point limits on packed integers are in unpacked units, as in the NCEP reanalyses.
    if (is_packed() && is_floating(attribute_type)) {
      bound = std::round((bound - field_.add_offset) / field_.scale_factor);
      lower = lower == (field_.scale_factor > 0);
    } else if (attribute_type == NumberType::float32 && field_.type == NumberType::float64) {
      const auto stored = static_cast<float>(bound), beyond = std::nextafter(stored, lower ? -HUGE_VALF : HUGE_VALF);
      bound = (bound + beyond) / 2;  // all doubles that round to it
    } else {
      bound = as_stored(bound);
    }
    (lower ? field_.valid_min : field_.valid_max) = static_cast<double>(bound);
  }

  const Dataset& dataset_;
  const Variable& variable_;
  Field& field_;
  NumberType stored_type_;
};

}  // namespace

std::vector<Field> describe_fields(const Dataset& dataset, const Variable& variable, const Options& options) {
  const std::vector<Attribute> attributes = descriptive_attributes(dataset, variable);
  const auto has = [&](std::string_view name) { return std::ranges::count(attributes, name, &Attribute::name) > 0; };
  std::vector<Field> fields;
  for (const Member& member : variable.members) {
    const std::string& name = member.name.empty() ? variable.name : member.name;
    Field field{.name = name,
                .units = units_of(dataset, variable, name, options),
                .type = member.type,
                .offset_bytes = member.offset_bytes,
                .categorical = has("flag_values") || has("flag_masks") || variable.is_enumeration || variable.is_opaque,
                .opaque = variable.is_opaque,
                .attributes = attributes};
    if (options.decode && !variable.is_opaque) {
      FieldDecoding{dataset, variable, field}.apply();
      field.circle = circle_of(field);
    }
    fields.push_back(std::move(field));
  }
  return fields;
}

}  // namespace gridcache::detail
