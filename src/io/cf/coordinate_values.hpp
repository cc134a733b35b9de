#pragma once

#include <vector>

#include "io/dataset.hpp"
#include "model/decoding.hpp"

namespace gridcache::detail {

/// Reads the numbers of a plain variable that holds coordinates.
class CoordinateValues {
public:
  /// Only `masked` heeds the fill values that the variable declares. A valid range never counts: it is often stale.
  CoordinateValues(const Dataset& dataset, const Variable& variable, bool masked = false);

  /// With x fastest, and NaN for what was never written.
  [[nodiscard]] std::vector<double> read(const IndexBox& box) const;
  /// All of a 1-D variable. Throws if one is not finite.
  [[nodiscard]] std::vector<double> read_all() const;

  /// Whether they were rounded to float32, or unpacked by factors that were.
  [[nodiscard]] bool have_float_digits() const { return have_float_digits_; }

private:
  const Dataset& dataset_;
  const Variable& variable_;
  FieldCodec codec_;
  bool have_float_digits_;
};

}  // namespace gridcache::detail
