#include "grid/lookup/batch_lookup.hpp"

#include <algorithm>
#include <bit>

#include "grid/cache/stencil.hpp"
#include "grid/lookup/kernels.hpp"
#include "grid/lookup/point_lookup.hpp"

namespace gridcache::detail {
namespace {

// A chunk is as many points as go through the passes together. Its arrays stay in the first-level cache.
constexpr std::size_t kChunkPoints = 256;
constexpr std::size_t kChunkCells = 1024;
static_assert(kChunkCells >= kernels::kLanes << kMaxDimensions);

struct Chunk {
  std::size_t first = 0;
  std::size_t count = 0;
  std::size_t padded = 0;
  bool any_outside = false;
  std::array<bool, kChunkPoints> outside;  ///< if any is
  /// A column for each axis: first its coordinates, then its weights.
  alignas(kernels::kAlignment) std::array<double, kMaxDimensions * kChunkPoints> columns;
  /// A row for each corner: the cells' addresses, less a base.
  alignas(kernels::kAlignment) std::array<std::int64_t, kChunkCells> offsets;

  double* column(std::size_t d) { return &columns[d * padded]; }
};

template <class Value>
class Batch {
public:
  Batch(const Level& level, std::span<const double> points, std::span<Value> values, std::span<Status> status,
        Missing missing)
      : level_{level},
        thread_{level.thread()},
        points_{points.data()},
        total_{points.size() / level.dimensions},
        values_{values.data()},
        status_{status},
        missing_{missing} {
    for (std::size_t d = 0; d < level.dimensions; ++d) {
      blends_[d] = level.options.interpolation == Interpolation::linear && level.locators[d].size > 1;
      corners_ *= blends_[d] ? 2 : 1;
    }
    chunk_points_ = std::min(kChunkPoints, kChunkCells / corners_);
  }

  void run() { level_.dense != nullptr ? run_on_array() : run_on_blocks(); }

private:
  using Indices = std::array<std::int64_t, kMaxDimensions * kChunkPoints>;

  /// The cells of one chunk are on their way while the chunk before is decoded.
  void run_on_array() {
    constexpr std::size_t kStaysInCache = std::size_t{2} << 20;
    const bool prefetches = level_.supply->store->pages.size() > kStaysInCache;
    const auto base = reinterpret_cast<std::uintptr_t>(level_.dense);
    std::array<Chunk, 2> chunks;
    std::array<std::int64_t, kChunkCells / 2> rows;
    Chunk* waiting = nullptr;
    for (std::size_t first = 0; first < total_; first += chunk_points_) {
      Chunk& chunk = chunks[waiting == chunks.data() ? 1 : 0];
      begin(chunk, first);
      locate_in_array(chunk);
      if (!prefetches) {
        finish(chunk, base);
        continue;
      }
      if (waiting != nullptr) finish(*waiting, base, list_upcoming(chunk, rows));
      waiting = &chunk;
    }
    if (waiting != nullptr) finish(*waiting, base);
  }

  /// A chunk with misses is put aside, with copies of the cells that it found, until a round of them is fetched.
  void run_on_blocks() {
    const std::size_t chunk_cells = chunk_points_ * corners_;
    MissList misses;
    std::vector<std::size_t> put_aside;
    std::vector<std::byte> cells;
    std::size_t round_start = 0;
    Chunk chunk;
    alignas(kernels::kAlignment) Indices lower, steps;
    for (std::size_t first = 0; first < total_; first += chunk_points_) {
      begin(chunk, first);
      locate_indices(chunk, lower, steps);
      const std::size_t listed = misses.size();
      const std::size_t slot = put_aside.size() * chunk_cells;
      // The unrolled stencils take two nodes along every axis, or along none.
      const bool regular = corners_ == 1 || corners_ == std::size_t{1} << level_.dimensions;
      visit_dimensions(regular ? level_.dimensions : 0, [&](auto dims) {
        if (corners_ == 1)
          this->template find_cells<dims(), false>(chunk, lower, steps, misses, put_aside.size());
        else
          this->template find_cells<dims(), true>(chunk, lower, steps, misses, put_aside.size());
      });
      if (misses.size() == listed) {
        finish(chunk, 0);
      } else {
        if (put_aside.empty()) round_start = first;
        cells.resize(std::max(cells.size(), (slot + chunk.padded * corners_) * level_.cell_bytes));
        copy_found_cells(chunk, &cells[slot * level_.cell_bytes]);
        put_aside.push_back(first);
      }

      const std::size_t done = first + chunk.count;
      if (put_aside.empty() || (done < total_ && slot + chunk_cells < thread_.blocks->round_cells())) continue;
      const double rounds_left = static_cast<double>(total_ - done) / static_cast<double>(done - round_start);
      thread_.blocks->resolve(misses, cells.data(), {.single = total_ == 1, .rounds_left = rounds_left});
      for (std::size_t n = 0; n < put_aside.size(); ++n) {
        admit(chunk, put_aside[n]);
        if (corners_ > 1) locate_indices(chunk, lower, steps);  // for the weights
        for (std::size_t c = 0; c < corners_; ++c)
          for (std::size_t i = 0; i < chunk.padded; ++i)
            chunk.offsets[c * chunk.padded + i] =
                static_cast<std::int64_t>((c * chunk.padded + std::min(i, chunk.count - 1)) * level_.cell_bytes);
        finish(chunk, reinterpret_cast<std::uintptr_t>(&cells[n * chunk_cells * level_.cell_bytes]));
      }
      put_aside.clear();
    }
  }

  void begin(Chunk& chunk, std::size_t first) {
    bump(thread_.counters.accesses, std::min(chunk_points_, total_ - first));
    admit(chunk, first);
  }

  /// Fills the columns with coordinates within their spans, and marks the points that are outside.
  void admit(Chunk& chunk, std::size_t first) {
    chunk.first = first;
    chunk.count = std::min(chunk_points_, total_ - first);
    chunk.padded = kernels::pad(chunk.count);
    chunk.any_outside = kernels::split(point(first), chunk.count, level_.locators.data(), level_.dimensions,
                                       chunk.columns.data(), chunk.outside.data());
    if (!chunk.any_outside || level_.options.outside == Outside::nan) return;
    for (std::size_t i = 0; i < chunk.count; ++i)
      if (chunk.outside[i]) level_.clamps(point(first + i), thread_);
  }

  void locate_in_array(Chunk& chunk) {
    alignas(kernels::kAlignment) Indices steps;
    for (std::size_t d = 0; d < level_.dimensions; ++d)
      locate(chunk, d, level_.strides[d], d > 0, chunk.offsets.data(), &steps[d * chunk.padded]);
    for (std::size_t d = 0, corners = 1; d < level_.dimensions; corners *= blends_[d++] ? 2 : 1)
      if (blends_[d]) kernels::spread(chunk.offsets.data(), chunk.padded, corners, &steps[d * chunk.padded]);
  }

  void locate_indices(Chunk& chunk, Indices& lower, Indices& steps) {
    for (std::size_t d = 0; d < level_.dimensions; ++d)
      locate(chunk, d, 1, false, &lower[d * chunk.padded], &steps[d * chunk.padded]);
  }

  void locate(Chunk& chunk, std::size_t d, std::int64_t stride, bool add, std::int64_t* offsets, std::int64_t* steps) {
    if (blends_[d])
      kernels::bracket(level_.locators[d], chunk.column(d), chunk.padded, stride, add, offsets, steps);
    else
      kernels::nearest(level_.locators[d], chunk.column(d), chunk.padded, stride, add, offsets);
  }

  // NOLINTBEGIN(performance-no-int-to-ptr): offsets are addresses, as the kernels want them
  void copy_found_cells(const Chunk& chunk, std::byte* copies) const {
    const std::size_t bytes = level_.cell_bytes;
    for (std::size_t i = 0, end = chunk.padded * corners_; i < end; ++i)
      copy_element(copies + i * bytes, reinterpret_cast<const std::byte*>(chunk.offsets[i]), bytes);
  }

  /// Sets the offsets to the cells' addresses, or to that of `kNoCell` for those that go on the list.
  template <std::size_t Dims, bool Linear>
  [[gnu::noinline]] void find_cells(Chunk& chunk, const Indices& lower, const Indices& steps, MissList& misses,
                                    std::size_t chunks_before) {
    constexpr std::size_t kMostCorners = Linear ? std::size_t{1} << kMostDimensions<Dims> : 1;
    const std::size_t corners = Linear ? corners_ : 1, padded = chunk.padded, count = chunk.count;
    const BlockLayout layout = level_.layout;  // a copy, which the stores below cannot alias
    const ThreadBlocks& blocks = *thread_.blocks;
    const auto place = [&](std::size_t i, Stencil<kMostCorners> & stencil) __attribute__((always_inline)) {
#pragma GCC unroll 4
      for (std::size_t d = 0; d < (Dims > 0 ? Dims : level_.dimensions); ++d) {
        const std::int64_t index = lower[d * padded + i];
        if constexpr (Linear)
          Dims > 0 || blends_[d] ? stencil.add(d, index, index + steps[d * padded + i]) : stencil.add(d, index);
        else
          stencil.add(d, index);
      }
    };

    std::array<std::uint16_t, kChunkPoints> unsure;
    std::size_t unsure_count = 0;
    for (std::size_t i = 0; i < count; ++i) {
      Stencil<kMostCorners> stencil{layout};
      place(i, stencil);
      bool all = true;
      for (std::size_t c = 0; c < (Dims > 0 ? kMostCorners : corners); ++c) {
        const std::uintptr_t cell = blocks.glance(stencil.place(c));
        chunk.offsets[c * padded + i] = static_cast<std::int64_t>(cell);
        // Prefetching an address with no page costs a page walk each time, so a miss takes one that is surely mapped.
        const auto instead = reinterpret_cast<std::uintptr_t>(&chunk) & -static_cast<std::uintptr_t>(cell == 0);
        __builtin_prefetch(reinterpret_cast<const void*>(cell | instead), 0, 2);
        all &= cell != 0;
      }
      unsure[unsure_count] = static_cast<std::uint16_t>(i);
      unsure_count += all ? 0 : 1;
    }

    const bool skips_outside = chunk.any_outside && level_.options.outside == Outside::nan;
    for (const std::size_t i : std::span{unsure.data(), unsure_count}) {
      std::array<const std::byte*, kMostCorners> cells{};
      Stencil<kMostCorners> stencil{layout};
      place(i, stencil);
      const std::size_t point = chunks_before * chunk_points_;
      if (!(skips_outside && chunk.outside[i]) && !stencil.find(blocks, cells.data()))
        stencil.list_misses(thread_, cells.data(), misses, point * corners + i, padded, point + i);
      for (std::size_t c = 0; c < corners; ++c)
        chunk.offsets[c * padded + i] =
            reinterpret_cast<std::intptr_t>(cells[c] != nullptr ? cells[c] : kNoCell.data());
    }
    for (std::size_t c = 0; c < corners; ++c)
      std::fill_n(chunk.offsets.begin() + c * padded + count, padded - count, chunk.offsets[c * padded + count - 1]);
  }
  // NOLINTEND(performance-no-int-to-ptr)

  /// The cells of a chunk in the array, of two neighbours along x only the first.
  kernels::Upcoming list_upcoming(const Chunk& chunk, std::array<std::int64_t, kChunkCells / 2>& rows) const {
    const std::size_t bytes = level_.cell_bytes;
    if (!blends_[0])
      return {{chunk.offsets.data(), chunk.padded * corners_},
              std::has_single_bit(bytes) && bytes <= 64 ? 0 : bytes - 1};
    for (std::size_t c = 0; c < corners_; c += 2)
      std::copy_n(&chunk.offsets[c * chunk.padded], chunk.padded, &rows[c / 2 * chunk.padded]);
    return {{rows.data(), chunk.padded * corners_ / 2}, 2 * bytes - 1};
  }

  bool decode(Chunk& chunk, std::uintptr_t base, Value* values, kernels::Upcoming upcoming) {
    const std::size_t fields = level_.field_count;
    if constexpr (std::is_same_v<Value, float>)
      if (corners_ == 1 && level_.plain_floats)
        return kernels::copy_floats(level_.first_codec, base, chunk.offsets.data(), chunk.count, fields, values,
                                    upcoming);
    if (level_.alike && fields >= kernels::kFewestAcross && is_floating(level_.first_codec.type)) {
      std::array<const double*, kMaxDimensions> weights{};
      for (std::size_t d = 0, n = 0; d < level_.dimensions; ++d)
        if (blends_[d]) weights[n++] = chunk.column(d);
      return kernels::blend_across(level_.first_codec,
                                   {base, chunk.offsets.data(), chunk.count, corners_, weights.data(), fields}, values,
                                   upcoming);
    }
    alignas(kernels::kAlignment) std::array<double, kChunkCells> decoded;
    bool any_missing = false;
    std::span rest = upcoming.offsets;
    for (std::size_t f = 0; f < fields; ++f) {
      upcoming.offsets = rest.first(kernels::pad(rest.size() / (fields - f)));
      rest = rest.subspan(upcoming.offsets.size());
      kernels::decode(level_.codecs[f], base, chunk.offsets.data(), chunk.padded * corners_, decoded.data(), upcoming);
      upcoming.points = {};
      for (std::size_t d = level_.dimensions, half = corners_ / 2; half > 0;)
        if (blends_[--d]) kernels::blend(decoded.data(), chunk.padded, std::exchange(half, half / 2), chunk.column(d));
      any_missing |= kernels::emit(decoded.data(), chunk.count, values + f, fields);
    }
    return any_missing;
  }

  void finish(Chunk& chunk, std::uintptr_t base, kernels::Upcoming upcoming = {}) {
    const std::size_t later = std::min(chunk.first + 3 * chunk_points_, total_);
    upcoming.points = {point(later), point(std::min(later + chunk_points_, total_))};
    Value* values = values_ + chunk.first * level_.field_count;
    const bool any_missing = decode(chunk, base, values, upcoming);
    if (any_missing || chunk.any_outside)
      classify(chunk, values);
    else if (!status_.empty())
      std::fill_n(&status_[chunk.first], chunk.count, Status::ok);
  }

  void classify(const Chunk& chunk, Value* values) {
    const std::size_t fields = level_.field_count;
    std::uint64_t outside_count = 0, missing_count = 0;
    for (std::size_t i = 0; i < chunk.count; ++i, values += fields) {
      const bool outside = chunk.any_outside && chunk.outside[i];
      const bool blank = outside && level_.options.outside == Outside::nan;
      if (blank) std::fill_n(values, fields, static_cast<Value>(kNaN));
      const bool missing = !blank && has_nan(values, fields);
      outside_count += outside ? 1 : 0;
      missing_count += missing ? 1 : 0;
      if (missing_ == Missing::error && missing) {
        bump(thread_.counters.missing);
        level_.fail_missing(point(chunk.first + i));
      }
      if (!status_.empty()) status_[chunk.first + i] = status_of(outside, missing);
    }
    bump(thread_.counters.outside, outside_count);
    bump(thread_.counters.missing, missing_count);
  }

  [[nodiscard]] const double* point(std::size_t i) const { return points_ + i * level_.dimensions; }

  /// Stands in for a cell that is yet to come, and for those of a point that gets no value.
  static inline std::array<std::byte, kMaxCellBytes> kNoCell{};

  const Level& level_;
  ThreadState& thread_;
  const double* points_;
  std::size_t total_;
  Value* values_;
  std::span<Status> status_;
  Missing missing_;
  std::array<bool, kMaxDimensions> blends_{};
  std::size_t corners_ = 1;
  std::size_t chunk_points_ = 0;
};

}  // namespace

template <class Value>
void look_up_batch(const Level& level, std::span<const double> points, std::span<Value> values,
                   std::span<Status> status, Missing missing) {
  Batch<Value>{level, points, values, status, missing}.run();
}

template void look_up_batch(const Level&, std::span<const double>, std::span<float>, std::span<Status>, Missing);
template void look_up_batch(const Level&, std::span<const double>, std::span<double>, std::span<Status>, Missing);

}  // namespace gridcache::detail
