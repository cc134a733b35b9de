// The batch driver: it takes a strip of points at a time through the passes.
#include <algorithm>
#include <numeric>

#include "base/default_arithmetic.hpp"
#include "grid/lookup/block_cells.hpp"

namespace gridcache::detail {
namespace {

/// With more, the lines of a strip's cells push its own arrays out of the first-level cache.
constexpr std::size_t kStripCells = 512;
/// The cells of a smaller grid are not worth prefetching.
constexpr std::uint64_t kStaysInCacheBytes = std::uint64_t{2} << 20;

template <class Value>
struct Batch {
  const Level& level;
  const Points& points;
  Value* all_values;
  Status* statuses;  ///< may be null
  Missing on_missing;
  ThreadState& thread = level.cells.thread();
  std::size_t strip_points = std::clamp(kStripCells / level.stencil.corners, kLanes, kMostStripPoints);
  std::vector<double> class_weights{};

  /// In a large grid, the cells of one strip are on their way while the strip before is evaluated.
  void run_on_dense() {
    const bool prefetches = level.cells.store().pages.size() > kStaysInCacheBytes;
    std::array<Strip, 2> strips;
    for (Strip& strip : strips) strip.base = reinterpret_cast<std::uintptr_t>(level.cells.dense());
    Strip* waiting = nullptr;
    for (std::size_t first = 0; first < points.count; first += strip_points) {
      Strip& strip = strips[waiting == strips.data() ? 1 : 0];
      begin(strip, first, nullptr);
      if (waiting != nullptr) finish(*waiting, &strip);
      if (!prefetches) finish(strip, nullptr);
      waiting = prefetches ? &strip : nullptr;
    }
    if (waiting != nullptr) finish(*waiting, nullptr);
  }

  /// A strip with misses is put aside until a round of them is fetched.
  void run_on_blocks() {
    BlockCells cells{level, thread, strip_points};
    Strip strip;
    const auto locate_again = [&](std::size_t first) { locate(strip, first, cells.tap_nodes()); };
    const auto evaluate = [&] { finish(strip, nullptr); };
    for (std::size_t first = 0; first < points.count; first += strip_points) {
      begin(strip, first, cells.tap_nodes());
      {
        // A lookup of classes within `finish` leaves the lock early, but by then the cells have been read.
        const InsideLock inside{thread.blocks->lock()};
        if (cells.find_or_put_aside(strip)) evaluate();
      }
      cells.fetch_if_due(strip, first + strip.count, points.count, locate_again, evaluate);
    }
    cells.end_batch();
  }

  void locate(Strip& strip, std::size_t first, std::int64_t* tap_nodes) {
    strip.shape = &level.stencil;
    strip.first = first;
    strip.count = std::min(strip_points, points.count - first);
    strip.padded = pad(strip.count);
    level.locating.locate(level.geometry, points, strip, tap_nodes);
  }

  /// Locates a strip for the first time. It throws before any cell is fetched for a point that is refused.
  void begin(Strip& strip, std::size_t first, std::int64_t* tap_nodes) {
    locate(strip, first, tap_nodes);
    increment(thread.counters.accesses, strip.count);
    for (std::size_t i = 0; strip.any_outside && i < strip.count; ++i)
      if (strip.is_outside(i)) level.admit_outside(points[first + i].data(), false);
  }

  void weigh_classes(Strip& strip) {
    class_weights.resize(points.dimensions * strip.padded);
    for (std::size_t d = 0; d < points.dimensions; ++d) {
      const AxisView& axis = level.geometry.axis(d);
      for (std::size_t i = 0; i < strip.padded; ++i) {
        const double x = points.coordinate(strip.first + std::min(i, strip.count - 1), d);
        class_weights[d * strip.padded + i] =
            rules::NearestTap::weight_of(axis, rules::shift_longitude<ScalarOps>(axis, x));
      }
    }
    strip.class_weights = class_weights.data();
  }

  void read_classes_past_taps(const Strip& strip, Value* values) const {
    for (std::size_t i = 0; i < strip.count; ++i) {
      bool any = false;
      for (std::size_t at = i; at < class_weights.size(); at += strip.padded)
        any |= rules::NearestTap::is_past_taps(class_weights[at], strip.weights[at]);
      if (any && !is_blank(strip, i))
        level.read_classes(points[strip.first + i].data(),
                           std::span{values + i * level.field_count, level.field_count});
    }
  }

  [[nodiscard]] bool is_blank(const Strip& strip, std::size_t i) const {
    return strip.is_outside(i) && (level.blanks_outside || level.blanks(points[strip.first + i].data()));
  }

  void finish(Strip& strip, const Strip* upcoming) {
    const bool blends_beside_classes = level.decoding.has_classes && level.stencil.taps > 1;
    if (blends_beside_classes) weigh_classes(strip);
    Value* values = all_values + strip.first * level.field_count;
    const bool any_nan = level.evaluating.evaluate(level.decoding, strip, values, upcoming);
    if (blends_beside_classes) read_classes_past_taps(strip, values);
    if (statuses != nullptr) std::fill_n(statuses + strip.first, strip.count, Status::ok);
    if (any_nan || blends_beside_classes) note_missing(strip, values);
    if (strip.any_outside) note_outside(strip, values);
  }

  /// It has no branch for scattered holes to mispredict.
  void note_missing(const Strip& strip, const Value* values) {
    const std::size_t fields = level.field_count, count = strip.count;
    std::array<std::uint8_t, kMostStripPoints> missing;
    if (fields == 1)  // apart, so that the compiler vectorises it
      for (std::size_t i = 0; i < count; ++i) missing[i] = rules::has_nan(values + i, 1);
    else
      for (std::size_t i = 0; i < count; ++i) missing[i] = rules::has_nan(values + i * fields, fields);
    if (strip.any_outside)
      for (std::size_t i = 0; i < count; ++i) missing[i] &= !is_blank(strip, i);

    const std::uint16_t missing_count = std::accumulate(missing.begin(), missing.begin() + count, std::uint16_t{0});
    if (on_missing == Missing::error && missing_count > 0)
      level.refuse_missing(points[strip.first + (std::ranges::find(missing, 1) - missing.begin())].data());
    increment(thread.counters.missing, missing_count);
    if (statuses == nullptr) return;
    Status* status = statuses + strip.first;
    for (std::size_t i = 0; i < count; ++i) status[i] = rules::status_of(false, missing[i] != 0);
  }

  void note_outside(const Strip& strip, Value* values) {
    const std::size_t fields = level.field_count;
    for (std::size_t i = 0; i < strip.count; ++i) {
      if (!strip.is_outside(i)) continue;
      if (is_blank(strip, i)) std::fill_n(values + i * fields, fields, static_cast<Value>(kNaN));
      if (statuses != nullptr) statuses[strip.first + i] = Status::outside;
    }
  }
};

}  // namespace

void Level::sample(const Points& points, Output output, Status* status, Missing missing) const {
  const DefaultArithmetic arithmetic;
  require_coordinates();
  output.visit([&]<class Value>(Value* values) {
    // Point by point, a status costs about as much again as the lookup.
    if (points.count == 0 || 2 * points.count > small_batch_limit || missing != own_missing) {
      Batch<Value> batch{*this, points, values, status, missing};
      return fetches_blocks ? batch.run_on_blocks() : batch.run_on_dense();
    }
    for (std::size_t i = 0; i < points.count; ++i, values += field_count) {
      const auto point = points[i];
      all_fields(point.data(), values);
      if (status != nullptr) status[i] = rules::status_of(!covers(point.data()), rules::has_nan(values, field_count));
    }
  });
}

}  // namespace gridcache::detail
