#include <algorithm>
#include <bit>
#include <cassert>

#include "base/default_arithmetic.hpp"
#include "grid/lookup/level.hpp"
#include "model/level_index.hpp"
#include "rules/rules.hpp"

namespace gridcache::detail {
namespace {

/// Up to here, testing all points against each level, in vectors, is faster than looking each up in the index.
constexpr std::size_t kMostLevelsTestedInTurn = 8;

/// Hands a batch down from the finest level, a piece at a time.
template <class Value>
struct Descent {
  const Points& points;
  std::size_t fields;
  Value* all_values;
  Status* status;
  std::size_t piece;
  std::vector<std::uint64_t> open{};  ///< a bit for each point of the piece that has no answer yet
  std::vector<std::uint64_t> outside{};
  // For the points that one level is asked: their numbers within the piece, and so on.
  std::unique_ptr<std::uint32_t[]> asked = std::make_unique_for_overwrite<std::uint32_t[]>(piece);
  std::unique_ptr<double[]> coordinates = std::make_unique_for_overwrite<double[]>(piece * points.dimensions);
  std::unique_ptr<Value[]> answers = std::make_unique_for_overwrite<Value[]>(piece * fields);
  std::unique_ptr<Status[]> outcomes = std::make_unique_for_overwrite<Status[]>(piece);

  void test_levels_in_turn(std::span<const Level* const> levels, std::size_t first, std::size_t count,
                           Missing missing) {
    open.assign((count + 63) / 64, ~std::uint64_t{0});
    outside.resize(open.size());
    open.back() >>= open.size() * 64 - count;
    for (std::size_t n = levels.size() - 1; n > 0; --n) {
      levels[n]->find_outside(points, first, count, outside.data());
      const std::size_t taken = take_covered();
      answer(*levels[n], first, taken, Missing::nan);
      reopen_unanswered(taken);
    }
    std::ranges::fill(outside, 0);
    answer(*levels.front(), first, take_covered(), missing);
  }

  /// Each point waits in the queue of the next level that covers it.
  void follow_index(std::span<const Level* const> levels, const LevelIndex& index, std::size_t first, std::size_t count,
                    Missing missing) {
    struct Waiting {
      LevelIndex::Cursor candidate;
      std::uint32_t behind;
    };
    const auto nobody = static_cast<std::uint32_t>(count);
    std::vector<std::uint32_t> fronts(levels.size(), nobody);
    std::vector<Waiting> waiting(count);
    const auto queue = [&](std::uint32_t i, LevelIndex::Cursor candidate) {
      std::array<double, kMaxDimensions> point;
      for (std::size_t d = 0; d < points.dimensions; ++d) point[d] = points.coordinate(first + i, d);
      candidate =
          candidate == nullptr ? index.first_covering(point.data()) : index.covering_from(candidate, point.data());
      waiting[i] = {candidate, std::exchange(fronts[*candidate], i)};
    };
    for (std::uint32_t i = nobody; i-- > 0;) queue(i, nullptr);

    for (std::size_t n = levels.size(); n-- > 0;) {
      std::size_t taken = 0;
      for (std::uint32_t i = fronts[n]; i != nobody; i = waiting[i].behind) asked[taken++] = i;
      // In the caller's order, so that an error names the first point at fault.
      if (n == 0) std::sort(asked.get(), asked.get() + taken);
      if (taken > 0) answer(*levels[n], first, taken, n == 0 ? missing : Missing::nan);
      for (std::size_t i = 0; n > 0 && i < taken; ++i)
        if (outcomes[i] != Status::ok) queue(asked[i], waiting[asked[i]].candidate + 1);
    }
  }

  /// Moves the open points that are covered to the list of those to ask, and returns how many.
  std::size_t take_covered() {
    std::uint32_t* next = asked.get();
    for (std::uint32_t word = 0; word < open.size(); ++word) {
      std::uint64_t taken = open[word] & ~outside[word];
      open[word] &= ~taken;
      for (; taken != 0; taken &= taken - 1) *next++ = word * 64 + std::countr_zero(taken);
    }
    return next - asked.get();
  }

  void answer(const Lookup& level, std::size_t first, std::size_t count, Missing missing) {
    visit_dimensions(points.dimensions, [&, from = points, rows = coordinates.get()]<std::size_t Dims>() {
      const std::size_t dimensions = known_or<Dims>(from.dimensions);
      for (std::size_t i = 0; i < count; ++i)
        for (std::size_t d = 0; d < dimensions; ++d) rows[i * dimensions + d] = from.coordinate(first + asked[i], d);
    });

    Value* values = all_values + first * fields;
    level.sample({coordinates.get(), points.dimensions, count}, answers.get(), outcomes.get(), missing);
    if (fields == 1)
      for (std::size_t i = 0; i < count; ++i) values[asked[i]] = answers[i];
    else
      for (std::size_t i = 0; i < count; ++i) std::copy_n(&answers[i * fields], fields, values + asked[i] * fields);
    for (std::size_t i = 0; status != nullptr && i < count; ++i) status[first + asked[i]] = outcomes[i];
  }

  void reopen_unanswered(std::size_t count) {
    std::uint8_t any_not_ok = 0;
    for (const Status outcome : std::span{outcomes.get(), count}) any_not_ok |= static_cast<std::uint8_t>(outcome);
    for (std::size_t i = 0; any_not_ok != 0 && i < count; ++i)
      open[asked[i] / 64] |= std::uint64_t{outcomes[i] != Status::ok} << asked[i] % 64;
  }
};

std::vector<const Geometry*> geometries_of(std::span<const Level* const> levels) {
  std::vector<const Geometry*> geometries(levels.size());
  std::ranges::transform(levels, geometries.begin(), [](const Level* level) { return &level->geometry; });
  return geometries;
}

class NestedLevels final : public Lookup {
public:
  explicit NestedLevels(std::vector<const Level*> levels) : levels_{std::move(levels)}, index_{geometries_of(levels_)} {
    const Lookup& coarsest = *levels_.front();
    static_cast<PointFunctions&>(*this) = {coarsest.dimensions, coarsest.field_count, coarsest.cell_bytes,
                                           first_field_of,      fields_of<float>,     fields_of<double>,
                                           coarsest_raw_cell};
    own_missing = coarsest.own_missing;
    fetches_blocks = std::ranges::any_of(levels_, &Lookup::fetches_blocks);
    inflates_chunks_ = std::ranges::any_of(
        levels_, [](const Level* level) { return level->fetches_blocks && level->description.compressed; });
    if (!fetches_blocks) small_batch_limit = 12;
  }

  void sample(const Points& points, Output output, Status* status, Missing missing) const override {
    const DefaultArithmetic arithmetic;
    const std::size_t piece = std::min(points.count, most_piece_points());
    output.visit([&]<class Value>(Value* values) {
      Descent<Value> descent{points, field_count, values, status, piece};
      for (std::size_t first = 0; first < points.count; first += piece) {
        const std::size_t count = std::min(piece, points.count - first);
        if (levels_.size() <= kMostLevelsTestedInTurn)
          descent.test_levels_in_turn(levels_, first, count, missing);
        else
          descent.follow_index(levels_, index_, first, count, missing);
      }
    });
  }

  /// As the bounds of a grid are those of level 0.
  [[nodiscard]] bool covers(const double* point) const override { return levels_.front()->covers(point); }
  void find_outside(const Points& points, std::size_t first, std::size_t count, std::uint64_t* bits) const override {
    levels_.front()->find_outside(points, first, count, bits);
  }

private:
  static auto& levels_of(const PointFunctions& self) { return static_cast<const NestedLevels&>(self).levels_; }

  /// Small pieces stay in the processor's cache. A level that fetches blocks gains more from large ones, and one that
  /// inflates chunks would do so for each piece.
  [[nodiscard]] std::size_t most_piece_points() const {
    if (inflates_chunks_) return std::size_t{1} << 31;
    const std::size_t numbers = fetches_blocks ? 1 << 20 : 1 << 12;
    return std::max({numbers / (dimensions + field_count), std::size_t{256}, 64 * levels_.size()});
  }

  /// False if no level but level 0 has all fields there.
  template <class Value>
  static bool try_finer_levels(const PointFunctions& functions, const double* point, Value* values) {
    const LevelIndex& index = static_cast<const NestedLevels&>(functions).index_;
    for (auto n = index.first_covering(point); *n > 0; n = index.covering_from(n + 1, point)) {
      const Level& level = *levels_of(functions)[*n];
      if (level.own_missing == Missing::nan)
        level.all_fields(point, values);
      else
        level.sample({point, functions.dimensions, 1}, values, nullptr, Missing::nan);
      if (!rules::has_nan(values, functions.field_count)) return true;
    }
    return false;
  }
  template <class Value>
  static void fields_of(const PointFunctions& functions, const double* point, Value* values) {
    if (!try_finer_levels(functions, point, values)) levels_of(functions).front()->all_fields(point, values);
  }
  static double first_field_of(const PointFunctions& functions, const double* point) {
    std::array<double, kMaxFields> values;
    const Lookup& coarsest = *levels_of(functions).front();
    return try_finer_levels(functions, point, values.data()) ? values[0] : coarsest.first_field(coarsest, point);
  }
  static void coarsest_raw_cell(const PointFunctions& functions, const double* point, std::byte* cell) {
    const Lookup& coarsest = *levels_of(functions).front();
    coarsest.raw_cell(coarsest, point, cell);
  }

  std::vector<const Level*> levels_;
  LevelIndex index_;
  bool inflates_chunks_ = false;
};

}  // namespace

std::unique_ptr<Lookup> nest(std::vector<const Level*> levels) {
  assert(levels.size() > 1);
  return std::make_unique<NestedLevels>(std::move(levels));
}

}  // namespace gridcache::detail
