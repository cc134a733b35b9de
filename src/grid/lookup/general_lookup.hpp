#pragma once

#include <algorithm>
#include <span>

#include "grid/cache/stencil.hpp"
#include "grid/lookup/level.hpp"

namespace gridcache::detail {

inline const Level& level_of(const PointPath& path) { return static_cast<const Level&>(path); }

[[gnu::always_inline]] inline decltype(auto) watched(const Level& level, auto&& lookup) {
  try {
    return lookup();
  } catch (const std::exception& error) {
    if (level.watcher != nullptr) level.watcher->failed(error);
    throw;
  }
}

/// Any point, on any storage: finds the cells of its stencil and blends them.
template <std::size_t Dims, bool Linear>
class GeneralLookup {
  static constexpr std::size_t kMost = kMostDimensions<Dims>;
  static constexpr std::size_t kMostCorners = Linear ? std::size_t{1} << kMost : 1;

public:
  explicit GeneralLookup(const Level& level) : level_{level}, thread_{level.thread()} {}

  /// False if the point is outside and gets no value.
  [[gnu::always_inline]] bool locate(const double* point, bool needs_cell) {
    bump(thread_.counters.accesses);
    std::array<Bracket, kMost> brackets;
    bool all_plain = true;
    for (std::size_t d = 0; d < dimensions(); ++d) {
      const AxisLocator& axis = level_.locators[d];
      double coordinate = point[d];
      inside_ &= axis.admit(coordinate);
      const double position = axis.position(coordinate);
      const Bracket nodes = Linear ? axis.bracket(position) : Bracket{.lower = AxisLocator::round(position)};
      brackets[d] = {axis.wrap(nodes.lower), axis.wrap(nodes.upper)};
      weights_[d] = nodes.weight;
      all_plain &= axis.is_plain(point[d]);
    }
    if (!inside_) [[unlikely]] {
      const bool clamped = level_.clamps(point, thread_);
      if (!clamped && needs_cell) level_.fail_outside(point, thread_);
      bump(thread_.counters.outside);
      if (!clamped) return false;
    }
    if (inside_ && !all_plain) thread_.turns_longitudes = true;
    level_.dense != nullptr ? find_in_array(brackets) : find_in_blocks(brackets);
    if (level_.watcher != nullptr) level_.watcher->saw(level_, point, inside_, cells_[0]);
    return true;
  }

  [[nodiscard]] const std::byte* nearest_cell() const { return cells_[0]; }

  template <class Value>
  [[gnu::always_inline]] void look_up(const double* point, std::span<Value> values, Missing missing) {
    if (!locate(point, false)) {
      std::ranges::fill(values, static_cast<Value>(kNaN));
      return;
    }
    bool complete = true;
    for (std::size_t f = 0; f < values.size(); ++f) {
      const double value = interpolate(level_.codecs[f]);
      complete &= !std::isnan(value);
      values[f] = static_cast<Value>(std::isnan(value) ? kNaN : value);
    }
    if (!complete) {
      bump(thread_.counters.missing);
      if (missing == Missing::error) level_.fail_missing(point);
    }
  }

private:
  [[nodiscard]] std::size_t dimensions() const { return level_.dimensions_as<Dims>(); }
  [[nodiscard]] std::size_t corners() const { return Linear ? std::size_t{1} << dimensions() : 1; }

  [[gnu::always_inline]] void find_in_array(const std::array<Bracket, kMost>& brackets) {
    cells_[0] = level_.dense;
    for (std::size_t d = 0; d < dimensions(); ++d) cells_[0] += brackets[d].lower * level_.strides[d];
    for (std::size_t d = 0; Linear && d < dimensions(); ++d)
      for (std::size_t c = 0; c < std::size_t{1} << d; ++c)
        cells_[(std::size_t{1} << d) + c] = cells_[c] + (brackets[d].upper - brackets[d].lower) * level_.strides[d];
  }

  void find_in_blocks(const std::array<Bracket, kMost>& brackets) {
    Stencil<kMostCorners> stencil{level_.layout};
    for (std::size_t d = 0; d < dimensions(); ++d) {
      if constexpr (Linear)
        stencil.add(d, brackets[d].lower, brackets[d].upper);
      else
        stencil.add(d, brackets[d].lower);
    }
    if (stencil.find(*thread_.blocks, cells_.data())) return;
    MissList misses;
    stencil.list_misses(thread_, cells_.data(), misses, 0, 1, 0);
    if (misses.size() == 0) return;
    // Fetching may evict the blocks of the corners that were found.
    fetched_.resize(corners() * level_.cell_bytes);
    for (std::size_t c = 0; c < corners(); ++c) {
      std::byte* copy = &fetched_[c * level_.cell_bytes];
      if (cells_[c] != nullptr) copy_element(copy, cells_[c], level_.cell_bytes);
      cells_[c] = copy;
    }
    thread_.blocks->resolve(misses, fetched_.data(), {.single = true});
  }

  [[nodiscard, gnu::always_inline]] double interpolate(const FieldCodec& codec) const {
    if constexpr (!Linear) return codec.decode(cells_[0]);
    std::array<double, kMostCorners> values;
    codec.decode(std::span{cells_.data(), corners()}, values.data());
    for (std::size_t d = dimensions(), half = corners() / 2; d-- > 0; half /= 2)
      for (std::size_t c = 0; c < half; ++c) values[c] = blend(values[c], values[c + half], weights_[d]);
    return values[0];
  }

  const Level& level_;
  ThreadState& thread_;
  bool inside_ = true;
  std::array<double, kMost> weights_;
  std::array<const std::byte*, kMostCorners> cells_;
  std::vector<std::byte> fetched_;
};

template <std::size_t Dims, bool Linear>
struct GeneralPath {
  template <class Value>
  [[gnu::noinline]] static void look_up(const Level& level, const double* point, std::span<Value> values,
                                        Missing missing) {
    watched(level, [&] { GeneralLookup<Dims, Linear>{level}.look_up(point, values, missing); });
  }

  [[gnu::noinline]] static double first_field(const PointPath& path, const double* point) {
    double value = 0;
    look_up(level_of(path), point, std::span<double>{&value, 1}, level_of(path).options.missing);
    return value;
  }

  template <class Value>
  [[gnu::noinline]] static void fields(const PointPath& path, const double* point, Value* values) {
    look_up(level_of(path), point, std::span{values, path.field_count}, level_of(path).options.missing);
  }

  [[gnu::noinline]] static void raw_cell(const PointPath& path, const double* point, std::byte* cell) {
    watched(level_of(path), [&] {
      GeneralLookup<Dims, false> lookup{level_of(path)};
      if (lookup.locate(point, true)) copy_element(cell, lookup.nearest_cell(), path.cell_bytes);
    });
  }
};

}  // namespace gridcache::detail
