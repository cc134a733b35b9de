#include "io/cf/coordinate_values.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "io/cf/fields.hpp"

namespace gridcache::detail {
namespace {

Field coordinate_field(const Dataset& dataset, const Variable& variable, bool masked) {
  Field field = describe_fields(dataset, variable, {}).front();
  field.valid_min = -kInfinity;
  field.valid_max = kInfinity;
  // Writers put a fill value of 0 on axes that hold it. One that is too large for any coordinate is an unwritten node.
  const auto may_be_a_node = [&](long double fill) {
    return !masked && std::abs(fill) < 1e19L && !(size_of(field.type) >= 4 && fill == dataset.default_fill(field.type));
  };
  std::erase_if(field.missing_values, may_be_a_node);
  std::erase_if(field.missing_as_floats, may_be_a_node);
  return field;
}

bool is_float(const NumberAttribute& attribute) {
  return !attribute.values.empty() && attribute.type == NumberType::float32;
}

}  // namespace

CoordinateValues::CoordinateValues(const Dataset& dataset, const Variable& variable, bool masked)
    : dataset_{dataset},
      variable_{variable},
      codec_{coordinate_field(dataset, variable, masked)},
      have_float_digits_{codec_.type == NumberType::float32 || is_float(dataset.numbers(&variable, "scale_factor")) ||
                         is_float(dataset.numbers(&variable, "add_offset"))} {}

std::vector<double> CoordinateValues::read(const IndexBox& box) const {
  std::vector<double> values(static_cast<std::size_t>(box.cells()));
  std::vector<std::byte> raw(values.size() * variable_.element_bytes);
  dataset_.read(variable_, box, raw.data());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = codec_.decode(&raw[i * variable_.element_bytes]);
  return values;
}

std::vector<double> CoordinateValues::read_all() const {
  // In pieces, and no further than they can be an axis: a small file can declare billions that were never written.
  constexpr std::int64_t kPiece = 1 << 14;
  const std::int64_t length = variable_.dimensions.front().length;
  std::vector<double> values;
  for (std::int64_t first = 0; first < length; first += kPiece) {
    for (const double value : read(run_of(first, std::min(kPiece, length - first)))) {
      if (!std::isfinite(value))
        fail(ErrorKind::file, "{}: '{}' has a missing value at index {}", dataset_.name(), variable_.path,
             values.size());
      values.push_back(value);
    }
    if (first + kPiece < length && values.back() == values[values.size() - 3])
      fail(ErrorKind::file, "{}: axis '{}' is not monotonic: {} comes three times before index {}", dataset_.name(),
           variable_.path, values.back(), values.size());
  }
  return values;
}

}  // namespace gridcache::detail
