#pragma once

#include <memory>
#include <span>
#include <vector>

#include "grid/lookup/level.hpp"

namespace gridcache::detail {

/// Joins levels, coarse to fine. Throws unless they match; see `require_match`.
Grid nest(std::vector<std::shared_ptr<Level>> levels);

/// Answers each point from the finest level that has all its fields; level 0 takes the rest, under its options.
template <class Value>
void look_up_nested(const GridState& grid, std::span<const double> points, std::span<Value> values,
                    std::span<Status> status);

}  // namespace gridcache::detail
