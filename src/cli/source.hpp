#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/job.hpp"

namespace gridcache::cli {

/// What every subcommand is told about its grid.
struct SourceArguments {
  std::string path;
  std::string grid;
  std::optional<std::size_t> level;
  std::map<std::string, std::vector<std::string>> options;  ///< by name; each use of the flag adds a value

  [[nodiscard]] bool gives(const std::string& option) const {
    return options.contains(option) && !options.at(option).empty();
  }
};

/// Collective. The grid that the arguments name; the command line's options override the YAML file's.
GridSpec resolve(const Job& job, const SourceArguments& source);

}  // namespace gridcache::cli
