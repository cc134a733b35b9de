#include <fmt/format.h>

#include <gridcache/describe.hpp>
#include "base/index_box.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "cli/points/coverage.hpp"
#include "cli/points/point_stream.hpp"
#include "cli/subcommands.hpp"
#include "config/option_table.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

constexpr std::array kTypeNames{"int8",   "uint8", "int16",  "uint16",  "int32",
                                "uint32", "int64", "uint64", "float32", "float64"};

/// What one entry shows: a level, or one of a file's variables.
struct Subject {
  std::string grid;  ///< its name in a catalog, if it has one
  std::size_t level = 0;
  LevelSpec spec;
};

/// The text and the JSON of one level.
class Entry {
public:
  Entry(const Subject& subject, const GridDescription& grid, const Placement& plan, bool repeats_axes) {
    json = {{"grid", subject.grid}, {"level", subject.level}, {"file", grid.source}, {"variables", grid.variables}};
    const std::string name = subject.grid.empty() ? "" : fmt::format("{}, level {}: ", subject.grid, subject.level);
    text = fmt::format("{}{}, variable {}\n", name, grid.source, fmt::join(grid.variables, ", "));
    for (const Field& field : grid.fields) add(field);
    for (const Axis& axis : grid.axes) add(axis, repeats_axes);
    if (repeats_axes) row("axes", "as above");

    const Index shape = grid.shape();
    const auto edges = [&](const Index& index) { return std::vector(index.begin(), index.begin() + grid.axes.size()); };
    const bool chunked = product(grid.chunk) > 1;
    json.update({{"shape", edges(shape)},
                 {"cell_bytes", grid.cell_bytes},
                 {"bytes", grid.bytes()},
                 {"chunk", chunked ? Json(edges(grid.chunk)) : Json{}},
                 {"compressed", grid.compressed},
                 {"storage", keyword(plan.storage)},
                 {"block", plan.block},
                 {"transport", plan.transport ? keyword(*plan.transport) : "none"}});
    row("size", fmt::format("{} cells, {} in memory{}", fmt::join(edges(shape), " x "), format_bytes(grid.bytes()),
                            chunked ? fmt::format("; {}chunks of {}", grid.compressed ? "compressed " : "",
                                                  fmt::join(edges(grid.chunk), " x "))
                                    : ""));
    std::string storage{keyword(plan.storage)};
    if (plan.store_bytes > 0) storage += fmt::format(", {} on this node", format_bytes(plan.store_bytes));
    if (!plan.block.empty()) storage += fmt::format(", in blocks of {}", fmt::join(plan.block, " x "));
    if (plan.transport) storage += fmt::format(", by {}", keyword(*plan.transport));
    row("storage", storage);
  }

  void add(const Coverage& coverage, const std::vector<Axis>& axes) {
    Json& points = json["points"] = {{"count", coverage.count()}, {"outside", coverage.outside()}};
    row("points", fmt::format("{} of {} lie outside", coverage.outside(), coverage.count()));
    for (std::size_t d = 0; d < axes.size() && coverage.count() > 0; ++d) {
      const Coverage::Along& along = coverage.along(d);
      points["axes"].push_back({{"name", axes[d].name},
                                {"min", along.min},
                                {"max", along.max},
                                {"below", along.below.count},
                                {"below_by", along.below.farthest},
                                {"above", along.above.count},
                                {"above_by", along.above.farthest},
                                {"nan", along.not_a_number},
                                {"hint", coverage.hint(d)}});
      std::string line = fmt::format("{} from {:.10g} to {:.10g}", axes[d].name, along.min, along.max);
      if (along.below.count > 0)
        line += fmt::format("; {} below, by up to {:.6g}", along.below.count, along.below.farthest);
      if (along.above.count > 0)
        line += fmt::format("; {} above, by up to {:.6g}", along.above.count, along.above.farthest);
      if (along.not_a_number > 0) line += fmt::format("; {} NaN", along.not_a_number);
      if (!coverage.hint(d).empty()) line += "; " + coverage.hint(d);
      row("", line);
    }
  }

  std::string text;
  Json json;

private:
  void row(std::string_view label, std::string_view value) { text += fmt::format("  {:<9}{}\n", label, value); }

  void add(const Field& field) {
    const std::vector<double> missing(field.missing_values.begin(), field.missing_values.end());
    const char* type = kTypeNames[static_cast<std::size_t>(field.type)];
    json["fields"].push_back({{"name", field.name},
                              {"type", type},
                              {"units", field.units},
                              {"scale_factor", field.scale_factor},
                              {"add_offset", field.add_offset},
                              {"missing_values", missing},
                              {"valid_min", field.valid_min},
                              {"valid_max", field.valid_max}});
    std::string line = fmt::format("{}: {}", with_units(field.name, field.units), type);
    if (field.scale_factor != 1 || field.add_offset != 0)
      line += fmt::format(", packed: value = raw * {:.10g} + {:.10g}", field.scale_factor, field.add_offset);
    if (!missing.empty()) line += fmt::format(", missing: {:.10g}", fmt::join(missing, ", "));
    if (std::isfinite(field.valid_min) || std::isfinite(field.valid_max))
      line += fmt::format(", valid from {:.10g} to {:.10g}", field.valid_min, field.valid_max);
    row("field", line);
  }

  void add(const Axis& axis, bool quietly) {
    const char* direction = axis.descending ? "descending" : "ascending";
    const char* registration = axis.cell_registered ? "cell" : "node";
    json["axes"].push_back({{"name", axis.name},
                            {"dimension", axis.dimension},
                            {"units", axis.units},
                            {"size", axis.size},
                            {"first", axis.node(0)},
                            {"last", axis.node(axis.size - 1)},
                            {"lower", axis.lower},
                            {"upper", axis.upper},
                            {"step", axis.step},
                            {"even", axis.even},
                            {"direction", direction},
                            {"registration", registration},
                            {"longitude", axis.longitude},
                            {"global", axis.period > 0}});
    std::string line = fmt::format("{}: one node at {:.10g}, which matches any coordinate",
                                   with_units(axis.name, axis.units), axis.node(0));
    if (axis.size > 1)
      line = fmt::format("{}: {:.10g} to {:.10g}, {} nodes, {} {:.7g}, {}, {}-registered",
                         with_units(axis.name, axis.units), axis.lower, axis.upper, axis.size,
                         axis.even ? "step" : "uneven, smallest step", axis.step, direction, registration);
    if (axis.longitude) line += axis.period > 0 ? ", global longitude" : ", longitude";
    if (axis.nodes.empty()) line += " (the file has no coordinates for it)";
    if (!quietly) row(fmt::format("axis {}", json["axes"].size() - 1), line);
  }
};

/// Where a file has several variables and none is named, each is shown.
std::vector<Subject> list_subjects(const Job& job, const SourceArguments& source) {
  std::vector<Subject> subjects;
  for (const GridSpec& spec : resolve_all(job, source))
    for (std::size_t level = 0; level < spec.levels.size(); ++level) {
      const Subject whole{spec.name, level, spec.levels[level]};
      const bool unnamed = whole.spec.options.variables.empty() && spec.name.empty();
      const std::string lines = job.from_leader(
          [&] { return unnamed ? fmt::to_string(fmt::join(list_variables(whole.spec.file), "\n")) : std::string{}; });
      if (lines.empty()) subjects.push_back(whole);
      for (const std::string& variable : split(lines, "\n"))
        subjects.emplace_back(whole).spec.options.variables = {variable};
    }
  return subjects;
}

}  // namespace

void info(const Job& job, const SourceArguments& source, const InfoArguments& arguments) {
  const std::vector<Subject> subjects = list_subjects(job, source);
  if (arguments.points == "-" && subjects.size() > 1)
    throw UsageError{"standard input can be read once, so pick one grid with --variable, --grid or --level"};
  std::string text;
  std::vector<Axis> last_axes;
  Json entries;
  std::optional<Coverage> coverage;
  for (const Subject& subject : subjects) {
    const GridDescription grid = job.ranks().describe(subject.spec);
    const bool repeats_axes = grid.axes == last_axes;
    last_axes = grid.axes;
    Entry entry{subject, grid, job.ranks().plan(grid, subject.spec.options), repeats_axes};
    job.on_leader([&] {
      if (arguments.points.empty()) return;
      if (!repeats_axes) {
        PointStream stream{arguments.points};
        for_each_point(stream, grid.axes, arguments.decimal,
                       [&seen = coverage.emplace(grid.axes)](std::span<const double> point) { seen.add(point); });
      }
      entry.add(coverage.value(), grid.axes);
    });
    text += (text.empty() ? "" : "\n") + entry.text;
    entries.push_back(entry.json);
  }
  job.print(arguments.json ? to_text({{"grids", entries}}) : text);
}

}  // namespace gridcache::cli
