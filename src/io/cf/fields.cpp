#include "io/cf/fields.hpp"

#include <cmath>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "model/decoding.hpp"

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

class FieldDecoding {
public:
  FieldDecoding(const Dataset& dataset, const Variable& variable, Field& field)
      : dataset_{dataset}, variable_{variable}, field_{field}, stored_type_{field.type} {}

  void apply() {
    if (fold(dataset_.text(&variable_, "_Unsigned")) == "true") field_.type = as_unsigned(stored_type_);
    field_.unsigned_by_attribute = field_.type != stored_type_;
    field_.scale_factor = factor("scale_factor", 1);
    field_.add_offset = factor("add_offset", 0);
    read_missing_values();
    read_valid_range();
  }

private:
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
    if (field_.type != stored_type_ && value < 0)
      return value + std::ldexp(1.0L, 8 * static_cast<int>(size_of(stored_type_)));
    return value;
  }

  void read_missing_values() {
    std::vector<long double> values = dataset_.numbers(&variable_, "_FillValue").values;
    if (const auto element = dataset_.fill_element(variable_); !element.empty())
      values = {load_as<long double>(stored_type_, &element[field_.offset_bytes])};
    // Read as unsigned, the default fill is an ordinary number in the middle of the range.
    const auto default_fill = dataset_.default_fill(stored_type_);
    if (values.empty() && field_.type == stored_type_ && default_fill) values = {*default_fill};
    for (const long double value : dataset_.numbers(&variable_, "missing_value").values) values.push_back(value);
    for (const long double value : values) field_.missing_values.push_back(as_stored(value));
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
    const bool packed = !is_floating(stored_type_) && (field_.scale_factor != 1 || field_.add_offset != 0);
    // Floating-point limits on packed integers are in unpacked units, as in the NCEP reanalyses.
    if (packed && is_floating(attribute_type)) {
      bound = std::round((bound - field_.add_offset) / field_.scale_factor);
      lower = lower == (field_.scale_factor > 0);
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

std::vector<Field> describe_fields(const Dataset& dataset, const Variable& variable, bool decode) {
  std::vector<Field> fields;
  for (const Member& member : variable.members) {
    Field field{.name = member.name.empty() ? variable.name : member.name,
                .units = dataset.text(&variable, "units"),
                .type = member.type,
                .offset_bytes = member.offset_bytes};
    if (decode) FieldDecoding{dataset, variable, field}.apply();
    fields.push_back(std::move(field));
  }
  return fields;
}

std::vector<double> read_decoded(const Dataset& dataset, const Variable& variable) {
  const FieldCodec codec{describe_fields(dataset, variable, true).front()};
  const std::int64_t length = variable.dimensions.front().length;
  std::vector<double> values;
  // In pieces, and no further than a missing value: a small file can declare billions that were never written.
  constexpr std::int64_t kPiece = 1 << 14;
  std::vector<std::byte> raw(static_cast<std::size_t>(std::min(length, kPiece)) * variable.element_bytes);
  for (std::int64_t first = 0; first < length; first += kPiece) {
    const std::int64_t count = std::min(kPiece, length - first);
    dataset.read(variable, run_of(first, count), raw.data());
    for (std::int64_t i = 0; i < count; ++i) {
      values.push_back(codec.decode(raw.data() + i * variable.element_bytes));
      if (!std::isfinite(values.back()))
        fail(ErrorKind::file, "{}: '{}' has a missing value at index {}", dataset.name(), variable.path, first + i);
    }
  }
  return values;
}

}  // namespace gridcache::detail
