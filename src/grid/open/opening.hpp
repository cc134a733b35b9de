#pragma once

#include <functional>
#include <memory>
#include <string>

#include <gridcache/array.hpp>
#include "grid/open/team.hpp"

namespace gridcache::detail {

/// What one level of a grid is made from.
struct Origin {
  std::string grid;  ///< its name in a catalog, if it has one
  std::size_t level = 0;
  std::string source;
  Options options;
  std::function<std::shared_ptr<const CellReader>(const Options&)> open;
  bool in_memory = false;  ///< each rank has a box of it, and only while it opens
};

/// From coarse to fine.
std::vector<Origin> origins_of(const GridSpec& spec);
/// `values` are the box `held`, or all cells if that is null. It borrows all three.
Origin origin_of(const ArrayLayout& layout, const Numbers& values, const CellBox* held, const Options& options);

/// Collective over the team. What `asked` comes to for a grid of that size.
Storage decide_storage(Team& team, Storage asked, std::uint64_t grid_bytes);

/// Collective over the team.
std::shared_ptr<Level> open_level(Team& team, const Origin& origin);

}  // namespace gridcache::detail
