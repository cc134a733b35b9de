#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include <gridcache/options.hpp>
#include "base/export.hpp"

namespace gridcache::detail {

/// `file` names the text in messages and anchors its relative paths.
GRIDCACHE_PRIVATE_API std::vector<GridSpec> parse_catalog(const std::string& text, const std::filesystem::path& file,
                                                          const Options& defaults = {});

}  // namespace gridcache::detail
