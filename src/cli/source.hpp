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

/// Collective. The grid that the arguments name, or else all of a YAML file.
std::vector<GridSpec> resolve_all(const Job& job, const SourceArguments& source, const Options& defaults = {});

/// The numbers of a flag's value, such as 1.5,2.
std::vector<double> numbers_of(std::string_view flag, std::string_view text);

/// Sets an option that the subcommand needs other than by default, unless the command line gives it.
void prefer(GridSpec& spec, const SourceArguments& source, const std::string& option, const std::string& value);

/// Collective. The grid that the arguments name; the command line's options override the YAML file's, and those
/// `defaults`.
GridSpec resolve(const Job& job, const SourceArguments& source, const Options& defaults = {});

/// Collective. The level with each group of its file's variables, or as it is if its options name some.
std::vector<LevelSpec> each_group_of_variables(const Job& job, const LevelSpec& level);

/// The level with no need for its coordinates, unless an option speaks of them.
LevelSpec by_index(LevelSpec level);

/// Keeps a region of the command line from the finer levels, which need not reach into it.
void crop_only_level_0(GridSpec& spec, const SourceArguments& source);

}  // namespace gridcache::cli
