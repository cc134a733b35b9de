// The point driver's general path: any point, on any storage, under any options.
#pragma once

#include <cassert>
#include <utility>
#include <vector>

#include "base/default_arithmetic.hpp"
#include "grid/cache/stencil.hpp"
#include "grid/lookup/level.hpp"

namespace gridcache::detail {

/// The taps, weights and cells of one point.
template <std::size_t Dims, class Method>
struct Corners {
  static constexpr std::size_t kMost = rules::corner_count<Method>(kMostDimensions<Dims>);
  std::array<std::array<std::int64_t, Method::kTaps>, kMostDimensions<Dims>> taps;
  std::array<double, kMostDimensions<Dims>> weights;
  std::array<const std::byte*, kMost> cells;

  [[gnu::always_inline]] void set_taps(std::size_t d, const AxisView& axis, double index) {
    const std::int64_t first = Method::template first_tap<ScalarOps>(axis, index, weights[d]);
    for (std::size_t tap = 0; tap < Method::kTaps; ++tap)
      taps[d][tap] = Method::template tap<ScalarOps>(tap, first, weights[d]);
  }

  [[gnu::always_inline]] void find_in_array(const Level& level) {
    cells[0] = level.cells.dense();
    const std::size_t dimensions = known_or<Dims>(level.dimensions);
#pragma GCC unroll 4
    for (std::size_t d = 0; d < dimensions; ++d)
      rules::add_axis(
          cells.data(), rules::corner_count<Method>(d), Method::kTaps,
          [&](const std::byte* cell, std::size_t tap) { return cell + taps[d][tap] * level.cells.stride(d); });
  }
};

template <std::size_t Dims, class Method>
class AnyPoint {
public:
  // The level's `PointFunctions`, where no fast path serves it, and for the points that one declines.
  [[gnu::noinline]] static double first_field(const PointFunctions& functions, const double* point) {
    double value = 0;
    look_up(level_of(functions), point, std::span<double>{&value, 1});
    return value;
  }
  template <class Value>
  [[gnu::noinline]] static void all_fields(const PointFunctions& functions, const double* point, Value* values) {
    look_up(level_of(functions), point, std::span{values, functions.field_count});
  }
  [[gnu::noinline]] static void raw_cell(const PointFunctions& functions, const double* point, std::byte* cell) {
    look_up(level_of(functions), point, std::span<double>{}, cell);
  }

private:
  /// The first `values.size()` fields, or else the raw `cell`.
  template <class Value>
  [[gnu::noinline]] static void look_up(const Level& level, const double* point, std::span<Value> values,
                                        std::byte* cell = nullptr) try {
    const DefaultArithmetic arithmetic;
    AnyPoint lookup{level};
    const bool has_cells = lookup.find_cells(point, /*needs_cell=*/cell != nullptr);
    if (cell != nullptr) copy_element(cell, lookup.cells().front(), level.cell_bytes);
    for (std::size_t f = 0; f < values.size(); ++f)
      values[f] = static_cast<Value>(has_cells ? lookup.value_of(level.decoding.fields[f]) : kNaN);
    if (has_cells && lookup.class_is_past_taps()) level.read_classes(point, values);
    if (!has_cells || !rules::has_nan(values.data(), values.size())) return;
    if (level.own_missing == Missing::error) level.refuse_missing(point);
    increment(lookup.thread_.counters.missing);
    lookup.thread_.passes_missing = !level.observer || !level.observer->awaits_missing();
  } catch (const std::exception& error) {
    if (level.observer) level.observer->failed(error);
    throw;
  }

  explicit AnyPoint(const Level& level) : level_{level}, thread_{level.cells.thread()} {}

  [[nodiscard]] std::size_t dimensions() const { return known_or<Dims>(level_.dimensions); }
  [[nodiscard]] auto cells() { return std::span{corners_.cells.data(), rules::corner_count<Method>(dimensions())}; }

  [[nodiscard]] bool class_is_past_taps() const {
    bool any = false;
    for (std::size_t d = 0; Method::kTaps > 1 && d < dimensions(); ++d)
      any |= rules::NearestTap::is_past_taps(class_weights_[d], corners_.weights[d]);
    return any;
  }

  /// False if the point is outside and gets no value.
  [[gnu::always_inline]] bool find_cells(const double* point, bool needs_cell) {
    increment(thread_.counters.accesses);
    bool inside = true;
    for (std::size_t d = 0; d < dimensions(); ++d) {
      const AxisView& axis = level_.geometry.axis(d);
      const double shifted = rules::shift_longitude<ScalarOps>(axis, point[d]);
      bool covered = true;
      corners_.set_taps(d, axis, rules::locate<ScalarOps, Method::kIndexing>(axis, shifted, covered));
      if (Method::kTaps > 1 && level_.decoding.has_classes)
        class_weights_[d] = rules::NearestTap::weight_of(axis, shifted);
      if (covered && shifted != point[d]) thread_.turns_longitudes = true;
      inside &= covered;
      for (std::int64_t& node : corners_.taps[d]) node = rules::wrap<ScalarOps>(axis, node);
      assert(corners_.taps[d].front() >= 0 && corners_.taps[d].back() < axis.size);
    }
    if (!inside) [[unlikely]] {
      level_.admit_outside(point, needs_cell);
      if (level_.blanks(point)) return false;
    }
    level_.cells.dense() != nullptr ? corners_.find_in_array(level_) : find_in_blocks();
    if (level_.observer) level_.observer->saw(point, inside, cells());
    return true;
  }

  void find_in_blocks() {
    Stencil<Corners<Dims, Method>::kMost> stencil{level_.cells.layout()};
    for (std::size_t d = 0; d < dimensions(); ++d) stencil.add(d, corners_.taps[d]);
    const std::size_t bytes = level_.cell_bytes;
    if (cells().size() * bytes > small_copies_.size()) large_copies_.resize(cells().size() * bytes);
    std::byte* const copies = large_copies_.empty() ? small_copies_.data() : large_copies_.data();
    ThreadBlocks& blocks = *thread_.blocks;
    MissList* misses = nullptr;
    {
      const InsideLock inside{blocks.lock()};
      if (!stencil.find(blocks, cells().data())) {
        misses = &blocks.misses_of_point();
        stencil.list_misses(blocks, cells().data(), *misses, {});
      }
      // Outside the lock, any thread may evict the blocks.
      for (std::byte* copy = copies; const std::byte*& cell : cells()) {
        if (cell != nullptr) copy_element(copy, cell, bytes);
        cell = std::exchange(copy, copy + bytes);
      }
    }
    Demand demand{.single = true};
    if (misses != nullptr && misses->size() > 0) blocks.resolve(*misses, copies, demand);
  }

  [[nodiscard, gnu::always_inline]] double value_of(const FieldCodec& codec) {
    std::array<double, Corners<Dims, Method>::kMost> values;
    visit_type(codec.type, [&, rare = !codec.rare_missing.empty()]<class Number>(Number) {
      for (std::size_t c = 0; const std::byte* cell : cells())
        values[c++] = rare ? codec.decode(cell) : codec.decode_as<Number>(cell);
    });
    const auto weight_of = [&](std::size_t d) {
      return Method::kTaps > 1 && codec.categorical ? class_weights_[d] : corners_.weights[d];
    };
    return rules::with_canonical_nan<ScalarOps>(rules::visit_blending(Method{}, codec, [&](auto blending) {
      return rules::blend_corners<ScalarOps>(values.data(), dimensions(), weight_of, blending);
    }));
  }

  const Level& level_;
  ThreadState& thread_;
  Corners<Dims, Method> corners_;
  std::array<double, kMostDimensions<Dims>> class_weights_{};
  // Of the cells of a grid in blocks.
  std::array<std::byte, 256> small_copies_;
  std::vector<std::byte> large_copies_;
};

}  // namespace gridcache::detail
