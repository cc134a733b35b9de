#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <gridcache/options.hpp>
#include "base/export.hpp"

namespace gridcache::detail {

/// An option's value as text: one item, or the items of a list.
using Items = std::vector<std::string>;

/// The one name and parser of an option, for C++, YAML, the environment and the command line.
struct OptionEntry {
  std::string_view name;
  bool only_tunes;
  std::string_view help;
  void (*parse)(Options&, const Items&);
  std::string (*print)(const Options&);
};

GRIDCACHE_PRIVATE_API std::span<const OptionEntry> option_table();
std::vector<std::string> option_names();

void set_option(Options& options, std::string_view name, const Items& items);

/// Applies `GRIDCACHE_STORAGE` and the other overrides, and checks what C++ has set directly.
GRIDCACHE_PRIVATE_API Options with_environment(Options options);

/// The options that only tune, or the others, as lines of `name=value`.
GRIDCACHE_PRIVATE_API std::string print_options(const Options& options, bool only_tunes);

GRIDCACHE_PRIVATE_API std::string_view keyword(Storage storage);
GRIDCACHE_PRIVATE_API std::string_view keyword(Transport transport);
GRIDCACHE_PRIVATE_API std::string_view keyword(Numa numa);

}  // namespace gridcache::detail
