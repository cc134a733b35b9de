#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>

#include <gridcache/description.hpp>

namespace gridcache::detail {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

/// Calls `visit` with a zero of the C++ type.
template <class Visitor>
[[gnu::always_inline]] inline decltype(auto) visit_type(NumberType type, Visitor&& visit) {
  switch (type) {
    case NumberType::int8: return visit(std::int8_t{});
    case NumberType::uint8: return visit(std::uint8_t{});
    case NumberType::int16: return visit(std::int16_t{});
    case NumberType::uint16: return visit(std::uint16_t{});
    case NumberType::int32: return visit(std::int32_t{});
    case NumberType::uint32: return visit(std::uint32_t{});
    case NumberType::int64: return visit(std::int64_t{});
    case NumberType::uint64: return visit(std::uint64_t{});
    case NumberType::float32: return visit(float{});
    case NumberType::float64: break;
  }
  return visit(double{});
}

inline std::size_t size_of(NumberType type) {
  return visit_type(type, [](auto zero) { return sizeof zero; });
}

constexpr bool is_floating(NumberType type) noexcept { return type >= NumberType::float32; }

/// Fields are packed, so they may lie at any alignment.
template <class Number>
Number load(const std::byte* bytes) noexcept {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  return number;
}

template <class Number>
Number load_as(NumberType type, const std::byte* bytes) noexcept {
  return visit_type(type, [&](auto zero) { return static_cast<Number>(load<decltype(zero)>(bytes)); });
}

}  // namespace gridcache::detail
