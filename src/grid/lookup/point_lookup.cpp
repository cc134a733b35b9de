#include "grid/lookup/point_lookup.hpp"

#include <algorithm>

#include "grid/lookup/general_lookup.hpp"

namespace gridcache::detail {
namespace {

/// Decodes a field's valid number, and says whether it was one.
template <class Number>
struct Decoding {
  template <class Value>
  [[gnu::always_inline]] static bool decode(const Level& level, const std::byte* cell, std::size_t field,
                                            Value& value) {
    const FieldCodec& codec = field == 0 ? level.first_codec : level.codecs[field];
    const auto raw = static_cast<double>(load<Number>(cell + codec.offset_bytes));
    value = static_cast<Value>(codec.unpack(raw));
    return codec.is_valid(raw);
  }
};

/// See `Level::plain_floats`.
/// `Checked` unless the store is known to have no missing value.
template <bool Checked>
struct PlainFloat {};

template <bool Checked>
struct Decoding<PlainFloat<Checked>> {
  template <class Value>
  [[gnu::always_inline]] static bool decode(const Level& level, const std::byte* cell, std::size_t field,
                                            Value& value) {
    const auto raw = load<float>(cell + field * sizeof(float));
    value = raw;
    return !Checked || std::islessgreater(raw, level.first_codec.float_fill);
  }
};

/// Calls `visit` with the `Decoding` that suits all fields, if there is one.
void visit_decoding(const Level& level, auto&& visit) {
  if (level.plain_floats)
    return level.supply->store->has_only_values ? visit(PlainFloat<false>{}) : visit(PlainFloat<true>{});
  const auto is_usual = [&](const FieldCodec& codec) {
    return codec.type == level.first_codec.type && !codec.has_rare_missing;
  };
  if (std::ranges::all_of(level.codecs, is_usual)) visit_type(level.first_codec.type, visit);
}

/// The point, with its longitude turned towards the grid if this thread has met one that needed it.
template <std::size_t Dims, bool Longitudes = true>
[[gnu::always_inline]] inline auto load_point(const Level& level, const ThreadState& thread, const double* given) {
  std::array<double, kMostDimensions<Dims>> point;
  const std::size_t dimensions = level.dimensions_as<Dims>();
  // One by one, as the caller has often just stored them so, and one wide load would stall on that.
#pragma GCC unroll 4
  for (std::size_t d = 0; d < dimensions; ++d) point[d] = static_cast<const volatile double*>(given)[d];
  if (Longitudes && thread.turns_longitudes) [[unlikely]] {
#pragma GCC unroll 4
    for (std::size_t d = 0; d < dimensions; ++d) point[d] = level.locators[d].turn(point[d]);
  }
  return point;
}

/// The calls that a fast path makes of its `usual<Fields>(level, thread, point, values)`, which says whether the point
/// was usual. Any other starts over on `Path::General`. `Fields` is their number, or 0 for any.
template <class Path, std::size_t Dims, std::size_t Fields = 0>
struct Calls {
  template <class Value>
  [[gnu::always_inline]] static bool attempt(const Level& level, ThreadState* thread, const double* point,
                                             Value* values) {
    if (thread == nullptr) [[unlikely]]
      return false;
    const std::uint64_t accesses = thread->counters.accesses;  // one load, with that of `prefetch_stencil`
    if (!Path::template usual<Fields>(level, *thread, point, values)) [[unlikely]]
      return false;
    publish(thread->counters.accesses, accesses + 1);
    return true;
  }

  template <class Value>
  static void one(const PointPath& path, const double* point, Value* values) {
    if (!attempt(level_of(path), level_of(path).slots[thread_slot], point, values))
      Path::General::fields(path, point, values);
  }

  template <class Value>
  static void several(const PointPath& path, const double* points, Value* values, std::size_t count) {
    const Level& level = level_of(path);
    for (ThreadState* thread = level.slots[thread_slot]; attempt(level, thread, points, values);) {
      if (--count == 0) return;
      points += level.dimensions_as<Dims>();
      values += Fields > 0 ? Fields : level.field_count;
    }
    one_by_one(path, points, values, count);
  }

  /// Only in one array is a point so quick that a loop of its own pays.
  template <class Value>
  static void install(FieldCalls<Value>& calls) {
    calls.one = one<Value>;
    if constexpr (Path::kDense) calls.several = several<Value>;
  }
};

enum class Held { as_array, in_store_and_cache, in_cache };

/// The usual nearest lookup, with no call and no stack frame: a point within the grid, a cell that is at hand
/// and a valid number. Anything else starts over on the general path.
/// Each instruction counts: the fewer there are, the more scattered lookups wait for memory at once.
template <std::size_t Dims, bool Even, Held How, bool Longitudes = true>
struct FastPath {
  static constexpr bool kDense = How == Held::as_array;
  using General = GeneralPath<Dims, false>;

  [[gnu::always_inline]] static bool find(const Level& level, const double* given, ThreadState& thread,
                                          const std::byte*& cell) {
    const auto point = load_point<Dims, Longitudes>(level, thread, given);
    std::int64_t offset = 0;
    CellPlace place = kOrigin;
    const auto add = [&](std::size_t d, std::int64_t index) {
      if constexpr (kDense)
        offset += index * level.strides[d];
      else
        place = level.layout.extend(place, d, index);
    };
    const std::size_t dimensions = level.dimensions_as<Dims>();
    constexpr std::size_t kPaired = Even ? Dims / 2 * 2 : 0;
#pragma GCC unroll 2
    for (std::size_t d = 0; d != kPaired; d += 2) {
      std::int64_t index = 0, next_index = 0;
      if (!level.pairs[d / 2].find(point[d], point[d + 1], index, next_index)) [[unlikely]]
        return false;
      add(d, index);
      add(d + 1, next_index);
    }
#pragma GCC unroll 4
    for (std::size_t d = kPaired; d < dimensions; ++d) {
      const AxisLocator& axis = level.locators[d];
      if (!axis.rounds_to_node(point[d])) [[unlikely]]
        return false;
      add(d, AxisLocator::round(Even ? axis.even_position(point[d]) : axis.position(point[d])));
    }
    if constexpr (kDense)
      cell = level.dense + offset;
    else
      cell = How == Held::in_cache ? thread.blocks->find_cached(place) : thread.blocks->find(place);
    if (!kDense && cell == nullptr) [[unlikely]]
      return false;
    // A walk through a mesh soon gets there, in an order that the hardware cannot foresee.
    __builtin_prefetch(cell + 128);
    return true;
  }

  template <class Number>
  static double first_field(const PointPath& path, const double* point) {
    const Level& level = level_of(path);
    ThreadState* thread = level.slots[thread_slot];
    const std::byte* cell = nullptr;
    double value = 0;
    if (thread == nullptr || !find(level, point, *thread, cell) || !Decoding<Number>::decode(level, cell, 0, value))
        [[unlikely]]
      return General::first_field(path, point);
    bump(thread->counters.accesses);
    return value;
  }

  template <class Number>
  struct AllFields {
    static constexpr bool kDense = FastPath::kDense;
    using General = FastPath::General;

    template <std::size_t Fields, class Value>
    [[gnu::always_inline]] static bool usual(const Level& level, ThreadState& thread, const double* point,
                                             Value* values) {
      const std::byte* cell = nullptr;
      if (!find(level, point, thread, cell)) [[unlikely]]
        return false;
      if constexpr (kDense && Dims == 3) prefetch_stencil(level, cell, thread);
      const std::size_t count = Fields > 0 ? Fields : level.field_count;
      constexpr bool kCopies = std::is_same_v<Number, PlainFloat<false>> && std::is_same_v<Value, float>;
      if constexpr (kCopies) std::memcpy(values, cell, count * sizeof(float));
      for (std::size_t f = 0; !kCopies && f < count; ++f)
        if (!Decoding<Number>::decode(level, cell, f, values[f])) [[unlikely]]
          return false;
      return true;
    }
  };

  /// Callers that interpolate by themselves ask for a cell, then for the next along x, and then for the six others.
  [[gnu::always_inline]] static void prefetch_stencil(const Level& level, const std::byte* cell, ThreadState& thread) {
    // Watching for that slows scattered lookups by a tenth, so until it is seen, only a few lookups in 256 do.
    const std::uint64_t now = thread.counters.accesses;
    if (now < thread.watches_from) [[likely]]
      return;
    if (std::exchange(thread.next_along_x, cell + level.cell_bytes) != cell) {
      if (now < thread.watches_until) return;
      thread.watches_from = now + 254;
      thread.watches_until = now + 256;
      return;
    }
    thread.watches_until = now + 32;
    __builtin_prefetch(cell + level.strides[1]);
    __builtin_prefetch(cell + level.strides[2]);
    __builtin_prefetch(cell + level.strides[1] + level.strides[2]);
  }

  static void raw_cell(const PointPath& path, const double* point, std::byte* copy) {
    const Level& level = level_of(path);
    ThreadState* thread = level.slots[thread_slot];
    const std::byte* cell = nullptr;
    if (thread == nullptr || !find(level, point, *thread, cell)) [[unlikely]]
      return General::raw_cell(path, point, copy);
    bump(thread->counters.accesses);
    copy_element(copy, cell, path.cell_bytes);
  }

  template <class Number>
  static void install_for(Level& level) {
    level.first_field = first_field<Number>;
    Calls<AllFields<Number>, Dims>::install(level.floats);
    Calls<AllFields<Number>, Dims>::install(level.doubles);
    if (kDense) level.few = 24;
    if constexpr (std::is_class_v<Number>) {
      if (level.field_count == 1) Calls<AllFields<Number>, Dims, 1>::install(level.floats);
      if (level.field_count == 2) Calls<AllFields<Number>, Dims, 2>::install(level.floats);
      if (level.field_count == 3) Calls<AllFields<Number>, Dims, 3>::install(level.floats);
    }
  }

  static void install(Level& level) {
    level.raw_cell = raw_cell;
    if (level.options.interpolation == Interpolation::linear) return;
    visit_decoding(level, [&]<class Number>(Number) {
      if constexpr (kDense && Even && std::is_class_v<Number>)
        if (std::ranges::none_of(level.description.axes, &Axis::longitude))
          return FastPath<Dims, Even, How, false>::template install_for<Number>(level);
      install_for<Number>(level);
    });
  }
};

/// The same for linear lookups in one array.
template <std::size_t Dims, class Number>
struct FastLinearPath {
  static constexpr bool kDense = true;
  using General = GeneralPath<Dims, true>;
  using Brackets = std::array<Bracket, Dims>;  ///< with byte offsets in place of indices

  template <std::size_t Left>
  [[gnu::always_inline]] static double interpolate(const Level& level, std::size_t field, const std::byte* cell,
                                                   const Brackets& brackets, bool& valid) {
    double value = 0;
    if constexpr (Left == 0) {
      valid &= Decoding<Number>::decode(level, cell, field, value);
    } else {
      const Bracket& around = brackets[Dims - Left];  // x last, as on every other path
      value = blend_finite(interpolate<Left - 1>(level, field, cell + around.lower, brackets, valid),
                           interpolate<Left - 1>(level, field, cell + around.upper, brackets, valid), around.weight);
    }
    return value;
  }

  template <std::size_t Fields, class Value>
  [[gnu::always_inline]] static bool usual(const Level& level, const ThreadState& thread, const double* given,
                                           Value* values) {
    const auto point = load_point<Dims>(level, thread, given);
    Brackets brackets;
#pragma GCC unroll 4
    for (std::size_t d = 0; d < Dims; ++d) {
      const AxisLocator& axis = level.locators[d];
      if (!axis.is_between_nodes(point[d])) [[unlikely]]
        return false;
      const Bracket nodes = axis.bracket(axis.position(point[d]));
      brackets[d] = {nodes.lower * level.strides[d], nodes.upper * level.strides[d], nodes.weight};
    }
    for (std::size_t f = 0; f < (Fields > 0 ? Fields : level.field_count); ++f) {
      bool valid = true;
      const double value = interpolate<Dims>(level, f, level.dense, brackets, valid);
      if (!valid || std::isnan(value)) [[unlikely]]
        return false;
      values[f] = static_cast<Value>(value);
    }
    return true;
  }

  static double first_field(const PointPath& path, const double* point) {
    const Level& level = level_of(path);
    double value = 0;
    const bool was_usual = Calls<FastLinearPath, Dims, 1>::attempt(level, level.slots[thread_slot], point, &value);
    return was_usual ? value : General::first_field(path, point);
  }

  template <std::size_t Fields>
  static void install(Level& level) {
    level.first_field = first_field;
    Calls<FastLinearPath, Dims, Fields>::install(level.floats);
    Calls<FastLinearPath, Dims, Fields>::install(level.doubles);
    level.few = 12;
  }
};

void install_fast_linear_path(Level& level) {
  if (level.dense == nullptr) return;
  visit_dimensions(level.dimensions, [&](auto dims) {
    if constexpr (dims() > 0)
      visit_decoding(level, [&]<class Number>(Number) {
        using Path = FastLinearPath<decltype(dims)::value, Number>;
        Path::template install<0>(level);
        if constexpr (std::is_class_v<Number>)
          if (level.field_count == 1) Path::template install<1>(level);
      });
  });
}

decltype(auto) visit_general_path(const Level& level, auto&& visit) {
  return visit_dimensions(level.dimensions, [&](auto dims) {
    return level.options.interpolation == Interpolation::linear ? visit(GeneralPath<dims(), true>{})
                                                                : visit(GeneralPath<dims(), false>{});
  });
}

}  // namespace

void choose_point_path(Level& level) {
  visit_general_path(level, [&]<class Path>(Path) {
    level.first_field = Path::first_field;
    level.floats = {Path::template fields<float>, one_by_one<float>};
    level.doubles = {Path::template fields<double>, one_by_one<double>};
  });
  if (level.options.interpolation == Interpolation::linear) install_fast_linear_path(level);
  visit_dimensions(level.dimensions, [&](auto dims) {
    const bool even = std::ranges::all_of(level.locators, AxisPair::suits);
    if (level.dense != nullptr)
      even ? FastPath<dims(), true, Held::as_array>::install(level)
           : FastPath<dims(), false, Held::as_array>::install(level);
    else if (even && level.supply->store->pages.size() == 0)
      FastPath<dims(), true, Held::in_cache>::install(level);
    else
      even ? FastPath<dims(), true, Held::in_store_and_cache>::install(level)
           : FastPath<dims(), false, Held::in_store_and_cache>::install(level);
  });
}

template <class Value>
void look_up_point(const Level& level, const double* point, std::span<Value> values, Missing missing) {
  visit_general_path(level, [&]<class Path>(Path) { Path::look_up(level, point, values, missing); });
}

template void look_up_point(const Level&, const double*, std::span<float>, Missing);
template void look_up_point(const Level&, const double*, std::span<double>, Missing);

}  // namespace gridcache::detail
