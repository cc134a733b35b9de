#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <gridcache/description.hpp>
#include <gridcache/options.hpp>

/// What is in a file, from its header and axes alone. These calls are not collective, and are thread-safe.
namespace gridcache {

/// The grid that opening the file with these options would give.
GRIDCACHE_API GridDescription describe(const std::filesystem::path& file, const Options& options = {});

/// The same for each level, in the units of level 0.
GRIDCACHE_API std::vector<GridDescription> describe(const GridSpec& spec);

/// The variables that hold data, as opposed to coordinates, their bounds and text.
GRIDCACHE_API std::vector<std::string> list_variables(const std::filesystem::path& file);

/// The same in groups, so that a file of thousands need not be opened for each: small variables that are stored alike,
/// on the same coordinates, are together. Any other, and each compound, is alone.
GRIDCACHE_API std::vector<std::vector<std::string>> group_variables(const std::filesystem::path& file);

}  // namespace gridcache
