#include <algorithm>
#include <bit>
#include <cassert>

#include "grid/lookup/lookup.hpp"
#include "rules/rules.hpp"

namespace gridcache::detail {
namespace {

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

  void run(std::span<const Lookup* const> levels, std::size_t first, std::size_t count, Missing missing) {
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

class NestedLevels final : public Lookup {
public:
  explicit NestedLevels(std::vector<const Lookup*> levels) : levels_{std::move(levels)} {
    const Lookup& coarsest = *levels_.front();
    static_cast<PointFunctions&>(*this) = {coarsest.dimensions, coarsest.field_count, coarsest.cell_bytes,
                                           first_field_of,      fields_of<float>,     fields_of<double>,
                                           coarsest_raw_cell};
    own_missing = coarsest.own_missing;
    fetches_blocks = std::ranges::any_of(levels_, &Lookup::fetches_blocks);
    if (!fetches_blocks) small_batch_limit = 12;
  }

  void sample(const Points& points, Output output, Status* status, Missing missing) const override {
    // Small pieces stay in the processor's cache; a level that fetches blocks gains more from large ones.
    const std::size_t numbers = fetches_blocks ? 1 << 20 : 1 << 12;
    const std::size_t piece = std::min(points.count, std::max<std::size_t>(numbers / (dimensions + field_count), 256));
    output.visit([&]<class Value>(Value* values) {
      Descent<Value> descent{points, field_count, values, status, piece};
      for (std::size_t first = 0; first < points.count; first += piece)
        descent.run(levels_, first, std::min(piece, points.count - first), missing);
    });
  }

  /// As the bounds of a grid are those of level 0.
  [[nodiscard]] bool covers(const double* point) const override { return levels_.front()->covers(point); }
  void find_outside(const Points& points, std::size_t first, std::size_t count, std::uint64_t* bits) const override {
    levels_.front()->find_outside(points, first, count, bits);
  }

private:
  static auto& levels_of(const PointFunctions& self) { return static_cast<const NestedLevels&>(self).levels_; }

  /// False if no level but level 0 has all fields there.
  template <class Value>
  static bool try_finer_levels(const PointFunctions& functions, const double* point, Value* values) {
    const std::vector<const Lookup*>& levels = levels_of(functions);
    for (std::size_t n = levels.size() - 1; n > 0; --n) {
      const Lookup& level = *levels[n];
      if (!level.covers(point)) continue;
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

  std::vector<const Lookup*> levels_;
};

}  // namespace

std::unique_ptr<Lookup> nest(std::vector<const Lookup*> levels) {
  assert(levels.size() > 1);
  return std::make_unique<NestedLevels>(std::move(levels));
}

}  // namespace gridcache::detail
