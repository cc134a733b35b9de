#pragma once

#include <string>
#include <vector>

#include <gridcache/description.hpp>

namespace gridcache::cli {

/// How well a column's name says that it holds the coordinate `d`: 3 for the axis's own name, 2 for another spelling,
/// 1 for the usual name of that position, else 0.
int name_match(std::string_view column, const std::vector<Axis>& axes, std::size_t d);

/// The column of each axis: by name, else by position among the `numeric` columns. `names` may be empty.
/// Throws if that is ambiguous; `where` starts the message.
std::vector<std::size_t> match_columns(const std::vector<std::string>& names, const std::vector<bool>& numeric,
                                       const std::vector<Axis>& axes, const std::string& where);

std::string axis_names(const std::vector<Axis>& axes);

}  // namespace gridcache::cli
