// The point driver's fast paths. They serve the usual point with no call and no stack frame: one within the grid, whose
// cells are at hand. They decline any other, which starts over in `AnyPoint`.
// Each instruction counts: the fewer there are, the more scattered lookups wait for memory at once.
#include <algorithm>
#include <cstring>

#include "grid/lookup/any_point.hpp"

namespace gridcache::detail {
namespace {

// A reader is one of these, as in `Decoding`, or the number type of all fields.
struct CompleteFloats {};
struct PlainFloats {};
struct AnyFields {};

template <class Reader>
[[gnu::always_inline]] inline auto read_field(const Level& level, const std::byte* cell, std::size_t field) {
  if constexpr (std::is_same_v<Reader, CompleteFloats>)
    return load<float>(cell + field * sizeof(float));
  else if constexpr (std::is_same_v<Reader, PlainFloats>)
    return rules::decode<ScalarOps>({.as_stored = false, .fill = level.decoding.fields[0].fill},
                                    load<float>(cell + field * sizeof(float)));
  else if constexpr (std::is_same_v<Reader, AnyFields>)
    return level.decoding.fields[field].decode(cell);
  else
    return level.decoding.fields[field].template decode_as<Reader>(cell);
}

void visit_reader(const Decoding& decoding, auto&& visit) {
  if (decoding.plain_floats) return decoding.complete_floats ? visit(CompleteFloats{}) : visit(PlainFloats{});
  if (decoding.uniform_fields && decoding.fields[0].type == NumberType::float64) return visit(double{});
  if (decoding.uniform_fields && decoding.fields[0].type == NumberType::int16) return visit(std::int16_t{});
  visit(AnyFields{});
}

/// The point, with its longitude turned towards the grid if this thread has met one that needed it.
template <std::size_t Dims, bool MayTurn = true>
[[gnu::always_inline]] inline auto load_point(const Level& level, const ThreadState& thread, const double* given) {
  std::array<double, kMostDimensions<Dims>> point;
  const std::size_t dimensions = known_or<Dims>(level.dimensions);
  // One by one, as the caller has often just stored them so, and one wide load would stall on that.
#pragma GCC unroll 4
  for (std::size_t d = 0; d < dimensions; ++d) point[d] = static_cast<const volatile double*>(given)[d];
  if (MayTurn && thread.turns_longitudes) [[unlikely]] {
#pragma GCC unroll 4
    for (std::size_t d = 0; d < dimensions; ++d)
      point[d] = rules::turn_once<ScalarOps>(level.geometry.axis(d), point[d]);
  }
  return point;
}

/// A client of ASAGI interpolates by itself: it asks for a cell, for the next along x, and then for six more.
/// Watching for that slows scattered lookups by a tenth, so until it is seen, only two lookups in 256 watch.
[[gnu::always_inline]] inline void prefetch_other_corners(const Level& level, const std::byte* cell,
                                                          ThreadState& thread) {
  CornerWatch& watch = thread.corner_watch;
  const std::uint64_t now = thread.counters.accesses;
  if (now < watch.from_access) [[likely]]
    return;
  const bool follows_last = cell == watch.next_along_x;
  watch.next_along_x = cell + level.cell_bytes;
  if (follows_last) {
    watch.until_access = now + 32;
    __builtin_prefetch(cell + level.cells.stride(1));
    __builtin_prefetch(cell + level.cells.stride(2));
    __builtin_prefetch(cell + level.cells.stride(1) + level.cells.stride(2));
  } else if (now >= watch.until_access) {
    watch.from_access = now + 254;
    watch.until_access = now + 256;
  }
}

/// While this lives, no other thread evicts the blocks that a fast path finds.
template <bool Dense>
class Reading {
public:
  [[gnu::always_inline]] explicit Reading(ThreadState& thread) : thread_{thread} {}
  Reading(const Reading&) = delete;
  Reading& operator=(const Reading&) = delete;
  [[gnu::always_inline]] ~Reading() {
    if constexpr (!Dense) thread_.blocks->lock().leave();
  }
  [[gnu::always_inline]] bool try_begin() { return Dense || thread_.blocks->lock().try_enter(); }

private:
  ThreadState& thread_;
};

enum class Held { dense, in_store_and_cache, in_cache };

/// Finds the nearest cell. With `Even`, all axes are.
template <std::size_t Dims, bool Even, Held Where, bool MayTurn = true>
struct NearestCell {
  using Method = rules::Nearest;
  static constexpr std::size_t kDims = Dims;
  static constexpr bool kDense = Where == Held::dense;
  const std::byte* cell = nullptr;

  [[gnu::always_inline]] bool try_find(const Level& level, ThreadState& thread, const double* given) {
    const auto point = load_point<Dims, MayTurn>(level, thread, given);
    std::int64_t offset = 0;
    CellPlace place = kNoDimensions;
    const auto add = [&](std::size_t d, std::int64_t node) {
      if constexpr (kDense)
        offset += node * level.cells.stride(d);
      else
        place = level.cells.layout().extend(place, d, node);
    };
    constexpr std::size_t kPaired = Even ? Dims / 2 * 2 : 0;
#pragma GCC unroll 2
    for (std::size_t d = 0; d != kPaired; d += 2) {
      const AxisPair& axes = level.axis_pairs[d / 2];
      const PairOps::Real coordinates{point[d], point[d + 1]};
      if (!PairOps::all(rules::within<PairOps>(axes.rounds_to_node, coordinates))) [[unlikely]]
        return false;
      const auto nodes = rules::nearest_node<PairOps>(axes, rules::even_index<PairOps>(axes, coordinates));
      add(d, PairOps::lane(nodes, 0));
      add(d + 1, PairOps::lane(nodes, 1));
    }
    const std::size_t dimensions = known_or<Dims>(level.dimensions);
#pragma GCC unroll 4
    for (std::size_t d = kPaired; d < dimensions; ++d) {
      const AxisView& axis = level.geometry.axis(d);
      if (!rules::within<ScalarOps>(axis.rounds_to_node, point[d])) [[unlikely]]
        return false;
      const double index = Even ? rules::even_index<ScalarOps>(axis, point[d])
                                : rules::fractional_index<ScalarOps, Indexing::by_cell>(axis, point[d]);
      if (!Even && index < 0) [[unlikely]]
        return false;
      add(d, rules::nearest_node<ScalarOps>(axis, index));
    }

    if constexpr (kDense) cell = level.cells.dense() + offset;
    if constexpr (Where == Held::in_store_and_cache) cell = thread.blocks->find(place);
    if constexpr (Where == Held::in_cache) cell = thread.blocks->find_cached(place);
    if (!kDense && cell == nullptr) [[unlikely]]
      return false;
    // A walk through a mesh soon gets there, in an order that the hardware cannot foresee.
    __builtin_prefetch(cell + 128);
    if constexpr (kDense && Dims == 3) prefetch_other_corners(level, cell, thread);
    return true;
  }

  template <class Reader>
  [[nodiscard, gnu::always_inline]] auto value(const Level& level, std::size_t field) const {
    return read_field<Reader>(level, cell, field);
  }

  [[gnu::always_inline]] static bool try_copy(const Level& level, ThreadState& thread, const double* point,
                                              std::byte* copy) {
    Reading<kDense> reading{thread};
    NearestCell found;
    if (!reading.try_begin() || !found.try_find(level, thread, point)) [[unlikely]]
      return false;
    increment(thread.counters.accesses);
    copy_element(copy, found.cell, level.cell_bytes);
    return true;
  }

  static void raw_cell(const PointFunctions& functions, const double* point, std::byte* copy) {
    const Level& level = level_of(functions);
    ThreadState* thread = level.cells.thread_if_enrolled();
    if (thread == nullptr || !try_copy(level, *thread, point, copy)) [[unlikely]]
      AnyPoint<Dims, Method>::raw_cell(functions, point, copy);
  }
};

/// `Linear` for taps that are each read from where `tap` says. Beside infinity it may give NaN, which is declined.
struct LinearWithoutBranch : rules::Linear {
  template <class Ops>
  [[gnu::always_inline]] static double combine(const double* taps, std::size_t stride, double weight) {
    return rules::blend<Ops, false>(taps[0], taps[stride], weight);
  }
};

/// Finds the corners of a linear lookup.
template <std::size_t Dims, bool Dense>
struct LinearCorners : Corners<Dims, rules::Linear> {
  using Method = rules::Linear;
  static constexpr std::size_t kDims = Dims;
  static constexpr bool kDense = Dense;

  [[gnu::always_inline]] bool try_find(const Level& level, const ThreadState& thread, const double* given) {
    const auto point = load_point<Dims>(level, thread, given);
#pragma GCC unroll 4
    for (std::size_t d = 0; d < Dims; ++d) {
      const AxisView& axis = level.geometry.axis(d);
      if (!rules::within<ScalarOps>(axis.between_nodes, point[d])) [[unlikely]]
        return false;
      const double index = rules::fractional_index<ScalarOps, Indexing::between_nodes>(axis, point[d]);
      if (!axis.even && index < 0) [[unlikely]]
        return false;
      this->set_taps(d, axis, index);
    }
    if constexpr (Dense) {
      this->find_in_array(level);
      return true;
    } else {
      Stencil<LinearCorners::kMost> stencil{level.cells.layout()};
#pragma GCC unroll 4
      for (std::size_t d = 0; d < Dims; ++d) stencil.add(d, this->taps[d]);
      return stencil.find(*thread.blocks, this->cells.data());
    }
  }

  template <class Reader>
  [[nodiscard, gnu::always_inline]] double value(const Level& level, std::size_t field) const {
    std::array<double, LinearCorners::kMost> values;
#pragma GCC unroll 16
    for (std::size_t c = 0; c < values.size(); ++c) values[c] = read_field<Reader>(level, this->cells[c], field);
    const auto weight_of = [&](std::size_t d) { return this->weights[d]; };
    return rules::blend_corners<ScalarOps, LinearWithoutBranch>(values.data(), Dims, weight_of);
  }
};

/// The functions that a level gets from a way to find `Cells` and a `Reader` of their fields.
template <class Cells, class Reader>
class FastPath {
public:
  static void install(Level& level) {
    // The passes win sooner where values may be missing, or are blended.
    const std::size_t limit = (level.decoding.complete_floats ? 24 : 12) / (Cells::Method::kTaps == 1 ? 1 : 3);
    if (Cells::kDense) level.small_batch_limit = limit;
    level.first_field = first_field;
    install_fields<double, kAny>(level, level.as_doubles);
    install_fields<float, kAny>(level, level.as_floats);
    if constexpr (std::is_same_v<Reader, CompleteFloats>) {
      if (level.field_count == 1) install_fields<float, 1>(level, level.as_floats);
      if (level.field_count == 3) install_fields<float, 3>(level, level.as_floats);
    }
  }

private:
  using General = AnyPoint<Cells::kDims, typename Cells::Method>;

  template <std::size_t Fields, class Value>
  [[gnu::always_inline]] static bool try_fast(const Level& level, ThreadState* thread, const double* point,
                                              Value* values) {
    if (thread == nullptr) [[unlikely]]
      return false;
    Reading<Cells::kDense> reading{*thread};
    Cells cells;
    if (!reading.try_begin() || !cells.try_find(level, *thread, point)) [[unlikely]]
      return false;
    const std::size_t fields = known_or<Fields>(level.field_count);
    constexpr bool kNeverNaN = std::is_same_v<Reader, CompleteFloats> && Cells::Method::kTaps == 1;
    constexpr bool kCopies = kNeverNaN && std::is_same_v<Value, float>;
    if constexpr (kCopies) std::memcpy(values, cells.cell, fields * sizeof(float));
    for (std::size_t f = 0, missing = 0; !kCopies && f < fields; ++f) {
      double value = cells.template value<Reader>(level, f);
      if (!kNeverNaN && std::isnan(value)) [[unlikely]] {
        if (Cells::Method::kTaps > 1 || !thread->passes_missing) return false;
        if (missing++ == 0) increment(thread->counters.missing);
        value = kNaN;
      }
      values[f] = static_cast<Value>(value);
    }
    increment(thread->counters.accesses);
    return true;
  }

  static double first_field(const PointFunctions& functions, const double* point) {
    const Level& level = level_of(functions);
    double value = 0;
    if (try_fast<1>(level, level.cells.thread_if_enrolled(), point, &value)) [[likely]]
      return value;
    return General::first_field(functions, point);
  }

  template <class Value, std::size_t Fields>
  static void all_fields(const PointFunctions& functions, const double* point, Value* values) {
    const Level& level = level_of(functions);
    if (!try_fast<Fields>(level, level.cells.thread_if_enrolled(), point, values)) [[unlikely]]
      General::all_fields(functions, point, values);
  }

  template <class Value, std::size_t Fields>
  static void small_batch(const PointFunctions& functions, const double* points, Value* values, std::size_t count) {
    const Level& level = level_of(functions);
    ThreadState* thread = level.cells.thread_if_enrolled();
    for (; count > 0 && try_fast<Fields>(level, thread, points, values); --count) {
      points += known_or<Cells::kDims>(level.dimensions);
      values += known_or<Fields>(level.field_count);
    }
    if (count > 0) [[unlikely]]
      one_by_one(functions, points, values, count);
  }

  template <class Value, std::size_t Fields>
  static void install_fields(Level& level, auto& function) {
    function = all_fields<Value, Fields>;
    // Only in a dense grid is a point so quick that a loop of its own pays.
    if constexpr (Cells::kDense) std::get<SmallBatch<Value>>(level.small_batches) = small_batch<Value, Fields>;
  }
};

template <std::size_t Dims, bool Even>
void visit_nearest_cell(const Level& level, auto&& visit) {
  const bool dense = level.cells.dense() != nullptr;
  if (dense && Even && std::ranges::none_of(level.description.axes, &Axis::longitude))
    return visit(NearestCell<Dims, true, Held::dense, false>{});
  if (dense) return visit(NearestCell<Dims, Even, Held::dense>{});
  if (Even && level.cells.store().pages.size() == 0) return visit(NearestCell<Dims, true, Held::in_cache>{});
  visit(NearestCell<Dims, Even, Held::in_store_and_cache>{});
}

template <std::size_t Dims, class Method>
void install(Level& level) {
  level.first_field = AnyPoint<Dims, Method>::first_field;
  level.as_floats = AnyPoint<Dims, Method>::template all_fields<float>;
  level.as_doubles = AnyPoint<Dims, Method>::template all_fields<double>;
  const auto install_fast_path = [&]<class Cells>(const Cells&) {
    visit_reader(level.decoding, [&]<class Reader>(Reader) { FastPath<Cells, Reader>::install(level); });
  };
  const auto install_nearest = [&]<class Cells>(Cells) {
    level.raw_cell = Cells::raw_cell;
    if constexpr (std::is_same_v<Method, rules::Nearest>) install_fast_path(Cells{});
  };
  const bool even = std::ranges::all_of(level.geometry.axes(), AxisPair::suits);
  even ? visit_nearest_cell<Dims, true>(level, install_nearest)
       : visit_nearest_cell<Dims, false>(level, install_nearest);
  if constexpr (std::is_same_v<Method, rules::Linear> && Dims != kAny)
    if (!level.decoding.has_directions && !level.decoding.has_classes)
      level.cells.dense() != nullptr ? install_fast_path(LinearCorners<Dims, true>{})
                                     : install_fast_path(LinearCorners<Dims, false>{});
}

template <class Result, class... Output>
Result refuse(const PointFunctions& functions, const double* /*point*/, Output... /*output*/) {
  throw Error{ErrorKind::file, level_of(functions).description.refusal};
}

}  // namespace

void Level::pick_point_functions() {
  if (!description.refusal.empty()) {
    first_field = refuse<double>;
    as_floats = refuse<void, float*>;
    as_doubles = refuse<void, double*>;
    raw_cell = refuse<void, std::byte*>;
    return;
  }
  visit_dimensions(dimensions, [&]<std::size_t Dims>() {
    rules::visit_method(interpolation, [&]<class Method>(Method) { install<Dims, Method>(*this); });
  });
}

}  // namespace gridcache::detail
