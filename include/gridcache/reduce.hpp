#pragma once

#include <cstdint>
#include <span>

#include <gridcache/endpoint.hpp>

/// Reductions whose bits depend on neither ranks, threads nor order. Each is collective over the endpoint's group and
/// gives its result to all; `Endpoint::along` limits it to one dimension of a process grid.
namespace gridcache {

/// The exactly rounded sum of all ranks' values. It is NaN with a NaN or with both infinities, and infinite if the
/// exact sum overflows, not if only a partial one does. An integer sum that overflows throws on all ranks.
GRIDCACHE_API double exact_sum(const Endpoint& endpoint, std::span<const double> mine);
GRIDCACHE_API float exact_sum(const Endpoint& endpoint, std::span<const float> mine);
GRIDCACHE_API std::int64_t exact_sum(const Endpoint& endpoint, std::span<const std::int64_t> mine);
GRIDCACHE_API std::int64_t exact_sum(const Endpoint& endpoint, std::span<const std::int32_t> mine);

/// Replaces each value by that sum over the ranks' values at its index. All ranks pass equally many.
GRIDCACHE_API void exact_sum_each(const Endpoint& endpoint, std::span<double> values);
GRIDCACHE_API void exact_sum_each(const Endpoint& endpoint, std::span<float> values);
GRIDCACHE_API void exact_sum_each(const Endpoint& endpoint, std::span<std::int64_t> values);
GRIDCACHE_API void exact_sum_each(const Endpoint& endpoint, std::span<std::int32_t> values);

template <class Value>
struct Located {
  Value value{};
  std::int64_t index = -1;  ///< -1 if there was no value
};

template <class Value>
struct Extremes {
  Located<Value> min;
  Located<Value> max;
};

/// The least and the greatest value but for NaN, each at its lowest index. `first_index` is that of `mine[0]`.
GRIDCACHE_API Extremes<double> extremes(const Endpoint& endpoint, std::span<const double> mine,
                                        std::int64_t first_index);
GRIDCACHE_API Extremes<float> extremes(const Endpoint& endpoint, std::span<const float> mine, std::int64_t first_index);
GRIDCACHE_API Extremes<std::int64_t> extremes(const Endpoint& endpoint, std::span<const std::int64_t> mine,
                                              std::int64_t first_index);
GRIDCACHE_API Extremes<std::int32_t> extremes(const Endpoint& endpoint, std::span<const std::int32_t> mine,
                                              std::int64_t first_index);

}  // namespace gridcache
