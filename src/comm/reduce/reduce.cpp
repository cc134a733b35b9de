#include "comm/reduce/reduce.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <gridcache/reduce.hpp>
#include "base/index_box.hpp"

namespace gridcache {

void detail::merge_over(const Group& group, Accumulator& sum) {
  Accumulator::Packed outbox, inbox;
  group.allreduce(
      writable_bytes_of(inbox), [&] { return sum.pack(outbox); },
      [&](auto /*bytes*/, bool replaces) {
        if (replaces) sum = {};
        sum.add_packed(inbox);
      });
}

namespace {

using namespace detail;

/// Nothing if an integer overflows.
template <class Value>
std::optional<Value> value_of(const Accumulator& sum) {
  if constexpr (std::is_floating_point_v<Value>) {
    return sum.rounded<Value>();
  } else {
    const auto integer = sum.integer();
    return integer && std::in_range<Value>(*integer) ? std::optional{static_cast<Value>(*integer)} : std::nullopt;
  }
}

[[noreturn]] void overflow() { throw CollectiveError{ErrorKind::usage, "the sum overflows its integer type"}; }

template <class Result, class Value>
Result sum_all(const Group& group, std::span<const Value> mine) {
  Accumulator sum;
  sum.add(mine);
  merge_over(group, sum);
  if (const auto result = value_of<Result>(sum)) return *result;
  overflow();
}

/// What rounding `a + b` to `sum` has lost.
double rounding_error(double a, double b, double sum) {
  const double of_b = sum - a;
  return (a - (sum - of_b)) + (b - of_b);
}

/// Of `count` values that lie `stride` apart.
template <class Value>
std::optional<Value> sum_column(const Value* values, std::size_t count, std::size_t stride) {
  if constexpr (std::is_floating_point_v<Value>) {
    // Two doubles mostly hold the sum exactly, and then adding them rounds it once.
    double high = 0, low = 0;
    bool exact = true;
    for (std::size_t n = 0; n < count; ++n) {
      const double term = values[n * stride], sum = high + term, lost = rounding_error(high, term, sum);
      exact &= rounding_error(low, lost, low + lost) == 0;
      high = sum;
      low += lost;
    }
    if (exact && (std::is_same_v<Value, double> || low == 0)) return static_cast<Value>(high + low);
  }
  Accumulator sum;
  for (std::size_t n = 0; n < count; ++n) {
    if constexpr (std::is_floating_point_v<Value>)
      sum.add(double{values[n * stride]});
    else
      sum.add_scaled(values[n * stride], 0);
  }
  return value_of<Value>(sum);
}

/// Each rank gets one slice of the indices from all, and sums it. Says whether its sums fit.
template <class Value>
bool sum_by_slices(const Group& group, std::span<Value> values) {
  const int ranks = group.size(), rank = group.rank();
  const auto begin_of = [&](int owner) {
    return static_cast<std::size_t>(part_begin(std::ssize(values), owner, ranks));
  };
  const auto slice_of = [&](int owner) {
    return values.subspan(begin_of(owner), begin_of(owner + 1) - begin_of(owner));
  };
  const auto mine = slice_of(rank);
  std::vector<Value> terms(mine.size() * static_cast<std::size_t>(ranks));
  std::ranges::copy(mine, terms.begin());
  for (int step = 1; step < ranks; ++step) {
    group.start_send(bytes_of(slice_of((rank + step) % ranks)), (rank + step) % ranks);
    group.receive(writable_bytes_of(std::span{terms}.subspan(step * mine.size(), mine.size())),
                  (rank - step + ranks) % ranks);
    group.finish_sends();
  }
  bool fit = true;
  for (std::size_t i = 0; i < mine.size(); ++i) {
    const auto sum = sum_column(&terms[i], static_cast<std::size_t>(ranks), mine.size());
    fit &= sum.has_value();
    mine[i] = sum.value_or(0);
  }
  group.complete(writable_bytes_of(values), [&](int owner) { return begin_of(owner) * sizeof(Value); });
  return fit;
}

template <class Value>
void sum_each(const Group& group, std::span<Value> values) {
  const auto counts = group.allreduce(std::array{values.size(), values.size()}, [](auto a, auto b) {
    return std::array{std::min(a[0], b[0]), std::max(a[1], b[1])};
  });
  if (counts[0] != counts[1])
    throw CollectiveError{ErrorKind::usage,
                          fmt::format("the ranks disagree on the count: from {} to {} values", counts[0], counts[1])};
  if (std::ssize(values) * 8 < group.size() || values.size() == 1) {  // slices would take a message to every rank
    for (Value& value : values) value = sum_all<Value, Value>(group, {&value, 1});
    return;
  }
  const bool fit = sum_by_slices(group, values);
  if (std::is_integral_v<Value> && group.min(fit ? 1 : 0) == 0) overflow();
}

template <class Value>
Located<Value> better(const Located<Value>& a, const Located<Value>& b, auto beats) {
  if (a.index < 0 || b.index < 0) return a.index < 0 ? b : a;
  return beats(b.value, a.value) || (b.value == a.value && b.index < a.index) ? b : a;
}

template <class Value>
Extremes<Value> find_extremes(const Group& group, std::span<const Value> mine, std::int64_t first_index) {
  Extremes<Value> found;
  auto value = std::ranges::find_if(mine, [](Value v) { return !std::isnan(static_cast<double>(v)); });
  if (value != mine.end()) found.min = found.max = {*value, first_index + (value - mine.begin())};
  for (; value != mine.end(); ++value) {
    if (*value < found.min.value) [[unlikely]]
      found.min = {*value, first_index + (value - mine.begin())};
    if (*value > found.max.value) [[unlikely]]
      found.max = {*value, first_index + (value - mine.begin())};
  }
  return group.allreduce(found, [](const auto& a, const auto& b) {
    return Extremes<Value>{better(a.min, b.min, std::less{}), better(a.max, b.max, std::greater{})};
  });
}

}  // namespace

double exact_sum(const Endpoint& endpoint, std::span<const double> mine) {
  return sum_all<double>(endpoint.group(), mine);
}
float exact_sum(const Endpoint& endpoint, std::span<const float> mine) {
  return sum_all<float>(endpoint.group(), mine);
}
std::int64_t exact_sum(const Endpoint& endpoint, std::span<const std::int64_t> mine) {
  return sum_all<std::int64_t>(endpoint.group(), mine);
}
std::int64_t exact_sum(const Endpoint& endpoint, std::span<const std::int32_t> mine) {
  return sum_all<std::int64_t>(endpoint.group(), mine);
}

void exact_sum_each(const Endpoint& endpoint, std::span<double> values) { sum_each(endpoint.group(), values); }
void exact_sum_each(const Endpoint& endpoint, std::span<float> values) { sum_each(endpoint.group(), values); }
void exact_sum_each(const Endpoint& endpoint, std::span<std::int64_t> values) { sum_each(endpoint.group(), values); }
void exact_sum_each(const Endpoint& endpoint, std::span<std::int32_t> values) { sum_each(endpoint.group(), values); }

Extremes<double> extremes(const Endpoint& endpoint, std::span<const double> mine, std::int64_t first_index) {
  return find_extremes(endpoint.group(), mine, first_index);
}
Extremes<float> extremes(const Endpoint& endpoint, std::span<const float> mine, std::int64_t first_index) {
  return find_extremes(endpoint.group(), mine, first_index);
}
Extremes<std::int64_t> extremes(const Endpoint& endpoint, std::span<const std::int64_t> mine,
                                std::int64_t first_index) {
  return find_extremes(endpoint.group(), mine, first_index);
}
Extremes<std::int32_t> extremes(const Endpoint& endpoint, std::span<const std::int32_t> mine,
                                std::int64_t first_index) {
  return find_extremes(endpoint.group(), mine, first_index);
}

}  // namespace gridcache
