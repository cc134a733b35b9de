#include "cli/source.hpp"

#include <fmt/format.h>

#include <algorithm>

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

GridSpec pick(const std::vector<GridSpec>& specs, const SourceArguments& source) {
  std::vector<std::string> names(specs.size());
  std::ranges::transform(specs, names.begin(), &GridSpec::name);
  if (source.grid.empty() && specs.size() > 1)
    throw UsageError{
        fmt::format("{} has several grids, so name one with --grid: {}", source.path, fmt::join(names, ", "))};
  const auto found = source.grid.empty() ? specs.begin() : std::ranges::find(specs, source.grid, &GridSpec::name);
  if (found == specs.end())
    throw CollectiveError{ErrorKind::variable,
                          fmt::format("{}: no grid '{}'; {}", source.path, source.grid, suggest(source.grid, names))};
  return *found;
}

}  // namespace

GridSpec resolve(const Job& job, const SourceArguments& source) {
  GridSpec spec{.levels = {{.file = source.path}}};
  const std::string extension = fold(spec.levels[0].file.extension().string());
  if (extension == ".yaml" || extension == ".yml") {
    const std::string text = job.from_leader([&] { return read_yaml_text(source.path); });
    std::vector<GridSpec> specs;
    job.together([&] { specs = parse_catalog(text, source.path); });
    spec = pick(specs, source);
  } else if (!source.grid.empty()) {
    throw UsageError{"--grid names a grid of a .yaml file; for a variable of a netCDF file, use --variable"};
  }
  if (source.level) {
    if (*source.level >= spec.levels.size())
      throw UsageError{fmt::format("--level: the grid has levels 0 to {}", spec.levels.size() - 1)};
    spec.levels = {spec.levels[*source.level]};
  }
  for (LevelSpec& level : spec.levels) apply_options(source, level.options);
  return spec;
}

}  // namespace gridcache::cli
