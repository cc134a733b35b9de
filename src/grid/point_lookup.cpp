#include "grid/point_lookup.hpp"

#include <algorithm>

#include "grid/stencil.hpp"

namespace gridcache::detail {
namespace {

const Level& level_of(const PointPath& path) { return static_cast<const Level&>(path); }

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
    for (std::size_t d = 0; d < dimensions(); ++d) {
      const AxisLocator& axis = level_.locators[d];
      double coordinate = point[d];
      inside_ &= axis.admit(coordinate);
      const double position = axis.position(coordinate);
      brackets[d] = Linear ? axis.bracket(position) : Bracket{.lower = axis.wrap(AxisLocator::round(position))};
      weights_[d] = brackets[d].weight;
    }
    if (!inside_) [[unlikely]] {
      const bool clamped = level_.clamps(point, thread_);
      if (!clamped && needs_cell) level_.fail_outside(point, thread_);
      bump(thread_.counters.outside);
      if (!clamped) return false;
    }
    level_.dense != nullptr ? find_in_array(brackets) : find_in_blocks(brackets);
    if (level_.watcher != nullptr) level_.watcher->saw(level_, point, inside_, cells_[0]);
    return true;
  }

  [[nodiscard]] const std::byte* nearest_cell() const { return cells_[0]; }

  template <class Value>
  [[gnu::always_inline]] Status look_up(const double* point, std::span<Value> values, Missing missing) {
    if (!locate(point, false)) {
      std::ranges::fill(values, static_cast<Value>(kNaN));
      return Status::outside;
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
    if (!inside_) return Status::outside;
    return complete ? Status::ok : Status::missing;
  }

private:
  [[nodiscard]] std::size_t dimensions() const { return Dims > 0 ? Dims : level_.dimensions; }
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
  [[gnu::noinline]] static Status look_up(const Level& level, const double* point, std::span<Value> values,
                                          Missing missing) {
    return watched(level, [&] { return GeneralLookup<Dims, Linear>{level}.look_up(point, values, missing); });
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

/// Decodes a valid number, and says whether it was one.
template <class Number>
struct Decoding {
  template <class Value>
  [[gnu::always_inline]] static bool decode(const FieldCodec& codec, const std::byte* cell, std::size_t /*field*/,
                                            Value& value) {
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
  [[gnu::always_inline]] static bool decode(const FieldCodec& codec, const std::byte* cell, std::size_t field,
                                            Value& value) {
    const auto raw = load<float>(cell + field * sizeof(float));
    value = raw;
    return !Checked || std::islessgreater(raw, codec.float_fill);
  }
};

enum class Held { as_array, in_store_and_cache, in_cache };

/// The usual nearest lookup, with no call and no stack frame: a point between the outer nodes, a cell that is at hand
/// and a valid number. Anything else starts over on the general path.
template <std::size_t Dims, bool Even, Held How>
struct FastPath {
  static constexpr bool kDense = How == Held::as_array;
  using General = GeneralPath<Dims, false>;

  [[gnu::always_inline]] static bool find(const Level& level, const double* point, ThreadState* thread,
                                          const std::byte*& cell) {
    if (thread == nullptr) [[unlikely]]
      return false;
    cell = level.dense;
    CellPlace place = kOrigin;
    const auto add = [&](std::size_t d, std::int64_t index) {
      if constexpr (kDense)
        cell += index * level.strides[d];
      else
        place = level.layout.extend(place, d, index);
    };
    const std::size_t dimensions = Dims > 0 ? Dims : level.dimensions;
    const std::size_t paired = Even ? dimensions / 2 * 2 : 0;
#pragma GCC unroll 2
    for (std::size_t d = 0; d < paired; d += 2) {
      std::int64_t index = 0, next_index = 0;
      if (!level.pairs[d / 2].find(point[d], point[d + 1], index, next_index)) [[unlikely]]
        return false;
      add(d, index);
      add(d + 1, next_index);
    }
#pragma GCC unroll 4
    for (std::size_t d = paired; d < dimensions; ++d) {
      const AxisLocator& axis = level.locators[d];
      if (!axis.is_between_nodes(point[d])) [[unlikely]]
        return false;
      add(d, AxisLocator::round(Even ? axis.even_position(point[d]) : axis.position(point[d])));
    }
    if constexpr (!kDense)
      cell = How == Held::in_cache ? thread->blocks->find_cached(place) : thread->blocks->find(place);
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
    if (!find(level, point, thread, cell) || !Decoding<Number>::decode(level.first_codec, cell, 0, value)) [[unlikely]]
      return General::first_field(path, point);
    bump(thread->counters.accesses);
    return value;
  }

  /// `Fields` is their number, or 0 for any.
  template <class Number, class Value, std::size_t Fields = 0>
  static void fields(const PointPath& path, const double* point, Value* values) {
    const Level& level = level_of(path);
    ThreadState* thread = level.slots[thread_slot];
    const std::byte* cell = nullptr;
    if (!find(level, point, thread, cell)) [[unlikely]]
      return General::fields(path, point, values);
    if constexpr (kDense && Dims == 3) prefetch_stencil(level, cell, *thread);
    const std::size_t count = Fields > 0 ? Fields : path.field_count;
    constexpr bool kCopies = std::is_same_v<Number, PlainFloat<false>> && std::is_same_v<Value, float>;
    if constexpr (kCopies) std::memcpy(values, cell, count * sizeof(float));
#pragma GCC unroll 4
    for (std::size_t f = 0; !kCopies && f < count; ++f)
      if (!Decoding<Number>::decode(std::is_class_v<Number> ? level.first_codec : level.codecs[f], cell, f, values[f]))
          [[unlikely]]
        return General::fields(path, point, values);
    bump(thread->counters.accesses);
  }

  /// Callers that interpolate by themselves ask for a cell, then for the next along x, and then for the six others.
  [[gnu::always_inline]] static void prefetch_stencil(const Level& level, const std::byte* cell, ThreadState& thread) {
    // Watching for that slows scattered lookups by a tenth, so until it is seen, only a few lookups in 256 do.
    const std::uint64_t now = thread.counters.accesses;
    if (now >= thread.watches_until && now % 256 > 2) return;
    if (std::exchange(thread.next_along_x, cell + level.strides[0]) != cell) return;
    thread.watches_until = now + 32;
    __builtin_prefetch(cell + level.strides[1]);
    __builtin_prefetch(cell + level.strides[2]);
    __builtin_prefetch(cell + level.strides[1] + level.strides[2]);
  }

  static void raw_cell(const PointPath& path, const double* point, std::byte* copy) {
    const Level& level = level_of(path);
    ThreadState* thread = level.slots[thread_slot];
    const std::byte* cell = nullptr;
    if (!find(level, point, thread, cell)) [[unlikely]]
      return General::raw_cell(path, point, copy);
    bump(thread->counters.accesses);
    copy_element(copy, cell, path.cell_bytes);
  }

  static void install(Level& level) {
    level.raw_cell = raw_cell;
    if (level.options.interpolation == Interpolation::linear) return;
    const auto is_usual = [&](const FieldCodec& codec) {
      return codec.type == level.first_codec.type && !codec.has_rare_missing;
    };
    if (!std::ranges::all_of(level.codecs, is_usual)) return;
    const auto choose = [&]<class Number>(Number) {
      level.first_field = first_field<Number>;
      level.float_fields = fields<Number, float>;
      level.double_fields = fields<Number, double>;
      if constexpr (std::is_class_v<Number>) {
        if (level.field_count == 1) level.float_fields = fields<Number, float, 1>;
        if (level.field_count == 2) level.float_fields = fields<Number, float, 2>;
        if (level.field_count == 3) level.float_fields = fields<Number, float, 3>;
      }
    };
    if (!level.plain_floats) return visit_type(level.first_codec.type, choose);
    level.supply->store->has_only_values ? choose(PlainFloat<!kDense>{}) : choose(PlainFloat<true>{});
  }
};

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
    level.float_fields = Path::template fields<float>;
    level.double_fields = Path::template fields<double>;
  });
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
Status look_up_point(const Level& level, const double* point, std::span<Value> values, Missing missing) {
  return visit_general_path(level, [&]<class Path>(Path) { return Path::look_up(level, point, values, missing); });
}

template Status look_up_point(const Level&, const double*, std::span<float>, Missing);
template Status look_up_point(const Level&, const double*, std::span<double>, Missing);

}  // namespace gridcache::detail
