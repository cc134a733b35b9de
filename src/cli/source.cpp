#include "cli/source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <gridcache/describe.hpp>
#include "base/fail.hpp"
#include "base/text.hpp"
#include "config/yaml_catalog.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

void apply_options(const SourceArguments& source, Options& options) {
  try {
    for (const auto& [name, values] : source.options)
      if (!values.empty()) options.set(name, fmt::to_string(fmt::join(values, ",")));
  } catch (const Error& error) {
    throw UsageError{fmt::format("--{}", error.what())};
  }
}

std::vector<GridSpec> read_specs(const Job& job, const SourceArguments& source, const Options& defaults) {
  const std::string extension = fold(std::filesystem::path{source.path}.extension().string());
  if (extension != ".yaml" && extension != ".yml") {
    if (!source.grid.empty())
      throw UsageError{"--grid names a grid of a .yaml file; for a variable of a netCDF file, use --variable"};
    return {{.levels = {{source.path, defaults}}}};
  }
  const std::string text = job.from_leader([&] { return read_small_file(source.path); });
  std::vector<GridSpec> specs;
  job.together([&] {
    specs = parse_catalog(text, source.path, defaults);
    const auto names = each_text(specs, &GridSpec::name);
    std::erase_if(specs, [&](const GridSpec& spec) { return !source.grid.empty() && spec.name != source.grid; });
    if (specs.empty())
      fail(ErrorKind::variable, "{}: no grid '{}'; {}", source.path, source.grid, suggest(source.grid, names));
  });
  return specs;
}

}  // namespace

std::vector<GridSpec> resolve_all(const Job& job, const SourceArguments& source, const Options& defaults) {
  std::vector<GridSpec> specs = read_specs(job, source, defaults);
  for (GridSpec& spec : specs) {
    if (source.level && *source.level >= spec.levels.size())
      throw UsageError{fmt::format("--level: the grid has levels 0 to {}", spec.levels.size() - 1)};
    if (source.level) spec.levels = {spec.levels[*source.level]};
    for (LevelSpec& level : spec.levels) apply_options(source, level.options);
  }
  return specs;
}

GridSpec resolve(const Job& job, const SourceArguments& source, const Options& defaults) {
  const std::vector<GridSpec> specs = resolve_all(job, source, defaults);
  if (specs.size() > 1)
    throw UsageError{fmt::format("{} has several grids, so name one with --grid: {}", source.path,
                                 fmt::join(each_text(specs, &GridSpec::name), ", "))};
  return specs.front();
}

std::vector<LevelSpec> each_group_of_variables(const Job& job, const LevelSpec& level) {
  if (!level.options.variables.empty()) return {level};
  const std::string lines = job.from_leader([&] {
    std::string text;
    for (const auto& group : group_variables(level.file)) text += fmt::format("{}\n", fmt::join(group, "\t"));
    return text;
  });
  std::vector<LevelSpec> groups;
  for (const std::string& line : split(lines, "\n")) groups.emplace_back(level).options.variables = split(line, "\t");
  return groups.empty() ? std::vector{level} : groups;
}

LevelSpec by_index(LevelSpec level) {
  Options& o = level.options;
  if (!o.region && o.axes.empty() && o.slice.empty() && o.units.empty() && o.file_units.empty() &&
      o.outside_along.empty() && o.interpolation_along.empty())
    o.coordinates = Coordinates::none;
  return level;
}

void crop_only_level_0(GridSpec& spec, const SourceArguments& source) {
  for (std::size_t level = 1; level < spec.levels.size() && source.gives("region"); ++level)
    spec.levels[level].options.region.reset();
}

std::vector<double> numbers_of(std::string_view flag, std::string_view text) {
  std::vector<double> numbers;
  for (const std::string& word : split(text, ", ")) {
    const auto number = parse_number(word);
    if (!number) throw UsageError{fmt::format("{}: '{}' is not a list of numbers such as 1.5,2", flag, text)};
    numbers.push_back(*number);
  }
  return numbers;
}

void prefer(GridSpec& spec, const SourceArguments& source, const std::string& option, const std::string& value) {
  for (LevelSpec& level : spec.levels)
    if (!source.gives(option)) level.options.set(option, value);
}

}  // namespace gridcache::cli
