#include "model/description_archive.hpp"

#include <cstring>

namespace gridcache::detail {
namespace {

/// Calls `plain(object)` for each plain value within `value`. A list's length comes before its items.
template <class Value>
void walk(Value& value, auto&& plain) {
  const auto each = [&](auto&... members) { (walk(members, plain), ...); };
  // The bindings stop compiling if a member is added.
  if constexpr (std::is_same_v<Value, GridDescription>) {
    auto& [source, variables, axes, fields, cell_bytes, chunk, shift, compressed, grid_mapping, slices, refusal] =
        value;
    each(source, variables, axes, fields, cell_bytes, chunk, shift, compressed, grid_mapping, slices, refusal);
  } else if constexpr (std::is_same_v<Value, Attribute>) {
    auto& [name, text, numbers] = value;
    each(name, text, numbers);
  } else if constexpr (std::is_same_v<Value, Axis>) {
    auto& [name, dimension, units, size, nodes, lower, upper, step, rounding, even, descending, cells, longitude,
           period, latitude, projected, edges, slack, attributes, file_units, remark] = value;
    each(name, dimension, units, size, nodes, lower, upper, step, rounding, even, descending, cells, longitude, period,
         latitude, projected, edges, slack, attributes, file_units, remark);
  } else if constexpr (std::is_same_v<Value, Field>) {
    auto& [name, units, type, is_unsigned, offset, scale, add, valid_min, valid_max, missing, as_floats, circle,
           categorical, opaque, attributes] = value;
    each(name, units, type, is_unsigned, offset, scale, add, valid_min, valid_max, missing, as_floats, circle,
         categorical, opaque, attributes);
  } else if constexpr (std::is_trivially_copyable_v<Value>) {
    plain(value);
  } else {
    std::size_t length = value.size();
    plain(length);
    value.resize(length);
    for (auto& item : value) walk(item, plain);
  }
}

}  // namespace

std::string pack_description(const GridDescription& description) {
  std::string bytes;
  GridDescription copy = description;
  walk(copy, [&](const auto& value) { bytes.append(reinterpret_cast<const char*>(&value), sizeof value); });
  return bytes;
}

GridDescription unpack_description(std::string_view bytes) {
  GridDescription description;
  walk(description, [&](auto& value) {
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it has that many bytes
    std::memcpy(&value, bytes.data(), sizeof value);
    bytes.remove_prefix(sizeof value);
  });
  return description;
}

}  // namespace gridcache::detail
