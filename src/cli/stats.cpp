#include <fmt/core.h>

#include <gridcache/stats.hpp>
#include "base/json.hpp"
#include "cli/progress.hpp"
#include "cli/subcommands.hpp"

namespace gridcache::cli {
namespace {

/// Fields that are opened together.
struct Part {
  std::string prefix;  ///< tells its grid and level, if there are several
  LevelSpec spec;
  bool among_others = false;  ///< of its file
};

std::vector<Part> list_parts(const Job& job, const SourceArguments& source) {
  std::vector<Part> parts;
  const std::vector<GridSpec> specs = resolve_all(job, source);
  for (GridSpec spec : specs) {
    prefer(spec, source, "missing", "nan");
    for (std::size_t level = 0; level < spec.levels.size(); ++level) {
      const std::string prefix =
          (specs.size() > 1 ? spec.name + ":" : "") + (spec.levels.size() > 1 ? fmt::format("{}:", level) : "");
      const auto groups = each_group_of_variables(job, by_index(spec.levels[level]));
      for (const LevelSpec& group : groups) parts.push_back({prefix, group, groups.size() > 1});
    }
  }
  return parts;
}

/// A variable that is no grid, such as an empty one, does not keep the others of its file from being counted.
bool is_skipped(const Job& job, const Part& part) try {
  return part.among_others && job.ranks().describe({.levels = {part.spec}}).empty();
} catch (const Error& error) {
  if (job.leads())
    fmt::print(stderr, "gridcache: skipping '{}': {}\n", part.spec.options.variables.front(), error.what());
  return true;
}

std::vector<FieldStats> stats_of(const Job& job, const Part& part) {
  Grid grid = job.ranks().open({.levels = {part.spec}});
  Progress progress{"stats", job.leads()};
  const auto show = [&](double fraction) { progress.show(fraction); };
  std::vector<FieldStats> fields = job.uses_mpi() ? mpi::stats(MPI_COMM_WORLD, grid, show) : stats(grid, show);
  const std::vector<std::string>& paths = grid.description().variables;
  for (std::size_t f = 0; f < fields.size(); ++f) {
    std::string& name = fields[f].name;
    if (part.among_others) {
      const std::string& path = paths[paths.size() == fields.size() ? f : 0];
      name = path == name || path.ends_with(fmt::format("/{}", name)) ? path : fmt::format("{}.{}", path, name);
    }
    name.insert(0, part.prefix);
  }
  grid.close();
  return fields;
}

}  // namespace

void print_stats(const Job& job, const SourceArguments& source, bool json) {
  detail::Json by_name;
  constexpr std::string_view kRow = "{:<12} {:>14} {:>14} {:>24} {:>24} {:>24} {:>24}\n";
  std::string table = fmt::format(kRow, "field", "count", "missing", "min", "max", "sum", "mean");
  for (const Part& part : list_parts(job, source)) {
    if (is_skipped(job, part)) continue;
    for (const FieldStats& field : stats_of(job, part)) {
      by_name[field.name] = {{"count", field.count}, {"missing", field.missing}, {"min", field.min},
                             {"max", field.max},     {"sum", field.sum},         {"mean", field.mean}};
      table += fmt::format(kRow, field.name, field.count, field.missing, field.min, field.max, field.sum, field.mean);
    }
  }
  job.together([&] {
    if (by_name.empty()) throw Error{ErrorKind::variable, source.path + ": no variable can be read with these options"};
  });
  job.print(json ? detail::to_text({{"fields", by_name}}) : table);
}

}  // namespace gridcache::cli
