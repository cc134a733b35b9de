#pragma once

#include <vector>

#include <gridcache/description.hpp>
#include "rules/rules.hpp"

namespace gridcache::detail {

/// Where a field's raw number lies in a cell, and how the rules decode it.
struct FieldCodec : FieldView {
  NumberType type = NumberType::float32;
  std::size_t offset_bytes = 0;
  /// Missing values that `fill` cannot take: further ones, and 64-bit integers that a double would round.
  std::vector<long double> rare_missing;
  std::vector<float> missing_as_floats;  ///< each is among `rare_missing` too

  explicit FieldCodec(const Field& field);

  /// The raw number as a double, or NaN if it is one of `rare_missing` or `missing_as_floats`.
  [[nodiscard]] double raw_unless_rare(const std::byte* cell) const;
  /// The field's value in a cell, or some NaN.
  [[nodiscard, gnu::always_inline]] double decode(const std::byte* cell) const {
    if (!rare_missing.empty()) return rules::decode<ScalarOps>(*this, raw_unless_rare(cell));
    return visit_type(type, [&]<class Number>(Number) { return decode_as<Number>(cell); });
  }
  template <class Number>
  [[nodiscard, gnu::always_inline]] double decode_as(const std::byte* cell) const {
    return rules::decode<ScalarOps>(*this, static_cast<double>(load<Number>(cell + offset_bytes)));
  }
};

/// The field, once its values are stored as they are, with NaN for a missing one.
Field as_decoded(const Field& field, NumberType type, std::size_t offset_bytes);

/// How a cell's bytes become its values.
struct Decoding {
  std::vector<FieldCodec> fields;
  std::size_t cell_bytes;
  /// The fields follow each other from the cell's start, and have one type, one decoding and no rare missing values.
  bool uniform_fields = true;
  /// They also fill the cell, so that cells in a row are one run of numbers.
  bool gapless = true;
  /// They are also floats that have no range or packing.
  bool plain_floats = true;
  /// And no cell of the grid has a missing one, so that they can be copied unseen.
  bool complete_floats = false;
  bool has_directions = false;
  bool has_classes = false;

  explicit Decoding(const GridDescription& grid, bool may_have_missing = true);
};

}  // namespace gridcache::detail
