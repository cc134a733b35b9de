#pragma once

#include <functional>
#include <memory>
#include <string>

#include <gridcache/array.hpp>
#include "base/export.hpp"
#include "io/grid_view.hpp"

namespace gridcache::detail {

/// What one level of a grid is made from.
struct SourceSpec {
  std::string grid;  ///< its name in a catalog, if it has one
  std::size_t level = 0;
  std::string name;
  Options options;
  std::function<std::shared_ptr<const CellReader>(const Options&)> open;  ///< before `view_of`
  bool in_memory = false;                 ///< each rank has a box of it, and only while it opens
  std::filesystem::path absolute_file{};  ///< for opening it again, wherever the program has moved to
};

/// Before `view_of`.
std::shared_ptr<const CellReader> open_file(const std::filesystem::path& file, const Options& options);

/// From coarse to fine.
GRIDCACHE_PRIVATE_API std::vector<SourceSpec> sources_of(const GridSpec& spec);
/// `values` are the box `held`, or all cells if that is null. It borrows all three.
GRIDCACHE_PRIVATE_API SourceSpec source_of(const ArrayLayout& layout, const Numbers& values, const CellBox* held,
                                           const Options& options);

}  // namespace gridcache::detail
