#include "base/number_type.hpp"
#include "cli/axis_order.hpp"
#include "cli/info_entry.hpp"
#include "cli/points/point_stream.hpp"
#include "cli/subcommands.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

/// What one entry shows: a level, or one of a file's variables.
struct Subject {
  std::string name;  ///< of its grid in a catalog, if it has one
  std::size_t level = 0;
  Options options;
  GridDescription grid;  ///< with no axes if it is no grid at all
  std::string doubt{};   ///< of the order of its axes
};

/// Faults of the file that leave something to show.
bool is_shown(const Error& error) { return error.kind() == ErrorKind::file || error.kind() == ErrorKind::dimensions; }

/// A variable whose axes are broken is shown without them, and one that is no grid by its name alone.
GridDescription describe_broken(const Job& job, const LevelSpec& level, const Error& error, bool among_others) {
  GridDescription grid{.source = level.file.string(), .variables = level.options.variables};
  try {
    grid = job.ranks().describe({.levels = {by_index(level)}}).front();
  } catch (const Error&) {
    if (!among_others) throw;
  }
  grid.refusal = error.what();
  return grid;
}

/// One variable of a group whose variables each have one field.
GridDescription one_of_group(const GridDescription& group, std::size_t n) {
  GridDescription grid = group;
  grid.variables = {group.variables[n]};
  const std::string first = "'" + group.variables.front() + "'";
  if (const std::size_t at = grid.refusal.find(first); at != std::string::npos)
    grid.refusal.replace(at + 1, first.size() - 2, group.variables[n]);
  if (group.fields.empty()) return grid;
  grid.fields = {group.fields[n]};
  grid.cell_bytes = size_of(group.fields[n].type);
  return grid;
}

void add_subjects(const Job& job, GridSpec spec, bool has_points, std::vector<Subject>& subjects) {
  std::vector<GridDescription> levels = job.ranks().describe(spec);
  const std::string doubt = has_points ? put_longitude_first(spec, levels) : "";
  if (!doubt.empty()) levels = job.ranks().describe(spec);
  for (std::size_t n = 0; n < levels.size(); ++n)
    subjects.push_back({spec.name, n, spec.levels[n].options, std::move(levels[n]), doubt});
}

/// Where a file has several variables and none is named, each is shown.
std::vector<Subject> list_subjects(const Job& job, const SourceArguments& source, bool has_points) {
  std::vector<Subject> subjects;
  for (const GridSpec& spec : resolve_all(job, source)) {
    if (!spec.name.empty()) {
      add_subjects(job, spec, has_points, subjects);
      continue;
    }
    const std::vector<LevelSpec> groups = each_group_of_variables(job, spec.levels.front());
    for (const LevelSpec& group : groups) {
      try {
        add_subjects(job, {.levels = {group}}, has_points, subjects);
      } catch (const Error& error) {
        if (has_points || source.gives("variables") || !is_shown(error)) throw;
        subjects.push_back({"", 0, group.options, describe_broken(job, group, error, groups.size() > 1)});
      }
      if (source.gives("variables") || group.options.variables.size() < 2) continue;
      Subject whole = std::move(subjects.back());
      subjects.pop_back();
      whole.options.variables.clear();
      for (std::size_t n = 0; n < whole.grid.variables.size(); ++n)
        subjects.push_back({"", 0, whole.options, one_of_group(whole.grid, n), whole.doubt});
    }
  }
  return subjects;
}

}  // namespace

void info(const Job& job, const SourceArguments& source, const InfoArguments& arguments) {
  const std::vector<Subject> subjects = list_subjects(job, source, !arguments.points.empty());
  if (arguments.points == "-" && subjects.size() > 1)
    throw UsageError{"standard input can be read once, so pick one grid with --variable, --grid or --level"};
  std::string text;
  Json entries;
  PointFormat format;
  std::optional<Coverage> coverage;
  const GridDescription* before = nullptr;
  for (const Subject& subject : subjects) {
    const GridDescription& grid = subject.grid;
    const bool repeats_axes = before != nullptr && !grid.axes.empty() && grid.axes == before->axes &&
                              grid.grid_mapping == before->grid_mapping;
    before = &grid;
    InfoEntry entry{subject.name, subject.level, grid, repeats_axes};
    if (!grid.axes.empty()) entry.add_storage(grid, job.ranks().plan(grid, subject.options));
    job.on_leader([&] {
      if (arguments.points.empty()) return;
      if (!repeats_axes) {
        PointStream stream{arguments.points};
        format = format_for(grid, subject.doubt, stream.start(), stream.name(), arguments.decimal);
        for_each_point(stream, format, grid.axes,
                       [&seen = coverage.emplace(grid.axes)](std::span<const double> point) { seen.add(point); });
      }
      entry.add_points(format, coverage.value(), grid.axes);
    });
    text += (text.empty() ? "" : "\n") + entry.text;
    entries.push_back(entry.json);
  }
  job.print(arguments.json ? to_text({{"grids", entries}}) : text);
}

}  // namespace gridcache::cli
