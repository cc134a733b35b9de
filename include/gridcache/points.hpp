#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <span>

#include <gridcache/box.hpp>

/// The arguments of a batch. They are plain values that borrow the caller's arrays; no call is collective.
namespace gridcache {

/// What a batch says of each point.
enum class Status : std::uint8_t { ok, outside, missing };

/// One coordinate of many points: that of point `i` is `data[i * stride]`.
struct Column {
  const double* data = nullptr;
  std::size_t size = 0;
  std::ptrdiff_t stride = 1;  ///< in doubles. It may be negative, or 0 for a coordinate that all points share

  Column() = default;
  Column(const double* first, std::size_t count, std::ptrdiff_t step = 1) : data{first}, size{count}, stride{step} {}
  /// From any array, vector or span of doubles.
  template <std::convertible_to<std::span<const double>> Range>
  Column(const Range& coordinates) : Column{std::data(coordinates), std::size(coordinates)} {}
};

/// A column for each axis, x first, all of one size: `{xs, ys}`, or any array, vector or span of `Column`.
class Columns {
public:
  /// One array of doubles is left to the `sample` for interleaved points.
  template <std::convertible_to<Column>... Each>
  Columns(const Each&... each)
    requires(sizeof...(Each) > 1 || (std::same_as<Each, Column> || ...))
      : listed_{Column{each}...}, size_{sizeof...(Each)} {}
  template <std::convertible_to<std::span<const Column>> Range>
  Columns(const Range& all) : borrowed_{std::data(all)}, size_{std::size(all)} {}

  [[nodiscard]] std::span<const Column> all() const noexcept {
    return {borrowed_ != nullptr ? borrowed_ : listed_.data(), size_};
  }

private:
  std::array<Column, kMaxDimensions> listed_{};
  const Column* borrowed_ = nullptr;
  std::size_t size_;
};

}  // namespace gridcache
