#include "cli/info_entry.hpp"

#include <fmt/format.h>

#include "base/index_box.hpp"
#include "base/text.hpp"
#include "config/option_table.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

constexpr std::array kTypeNames{"int8",   "uint8", "int16",  "uint16",  "int32",
                                "uint32", "int64", "uint64", "float32", "float64"};

Json json_of(const std::vector<Attribute>& attributes) {
  Json all = Json::object();
  for (const Attribute& one : attributes)
    all[one.name] =
        one.numbers.empty() ? Json(one.text) : (one.numbers.size() == 1 ? Json(one.numbers[0]) : Json(one.numbers));
  return all;
}

/// All of a short list, or its start and its end.
std::string abridged(const std::vector<double>& numbers) {
  if (numbers.size() <= 10) return fmt::format("{:.10g}", fmt::join(numbers, ", "));
  return fmt::format("{:.10g}, ..., {:.10g}", fmt::join(numbers.begin(), numbers.begin() + 4, ", "),
                     fmt::join(numbers.end() - 2, numbers.end(), ", "));
}

std::string extent_text(const Axis& axis) {
  if (axis.size > 1)
    return fmt::format("{:.10g} to {:.10g}, {} nodes, {} {:.7g}, {}, {}-registered", axis.lower, axis.upper, axis.size,
                       axis.even ? "step" : "uneven, smallest step", axis.step,
                       axis.descending ? "descending" : "ascending", axis.cell_registered ? "cell" : "node");
  if (std::isinf(axis.lower)) return fmt::format("one node at {:.10g}, which matches any coordinate", axis.node(0));
  if (axis.lower == axis.upper) return fmt::format("one node at {:.10g}, and nowhere else", axis.node(0));
  return fmt::format("one node at {:.10g}, which holds from {:.10g} to {:.10g}", axis.node(0), axis.lower, axis.upper);
}

std::string meaning_text(const Axis& axis) {
  std::string text;
  const char* rotated = axis.projected ? "rotated " : "";
  if (axis.longitude) text += fmt::format(", {}{}longitude", axis.period > 0 ? "global " : "", rotated);
  if (axis.latitude && axis.projected) text += ", rotated latitude";
  for (const char* name : {"positive", "calendar"})
    if (const std::string value = text_of(axis.attributes, name); !value.empty())
      text += fmt::format(", {} {}", name, value);
  if (axis.nodes.empty()) text += " (the file has no coordinates for it)";
  return text;
}

}  // namespace

InfoEntry::InfoEntry(const std::string& catalog_name, std::size_t level, const GridDescription& grid,
                     bool repeats_axes) {
  json = {{"grid", catalog_name}, {"level", level}, {"file", grid.source}, {"variables", grid.variables}};
  const std::string name = catalog_name.empty() ? "" : fmt::format("{}, level {}: ", catalog_name, level);
  text = fmt::format("{}{}, variable {}\n", name, grid.source, fmt::join(grid.variables, ", "));
  for (const Field& field : grid.fields) add_field(field);
  for (const Axis& axis : grid.axes) add_axis(axis, repeats_axes);
  if (repeats_axes) row("axes", "as above");
  for (const Axis& axis : grid.slices) {
    json["slices"].push_back({{"name", axis.name}, {"units", axis.units}, {"at", axis.node(0)}});
    row("fixed", fmt::format("{} = {:.10g}", with_units(axis.name, axis.units), axis.node(0)));
  }
  add_reference_system(grid, repeats_axes);
  json["refusal"] = grid.refusal.empty() ? Json{} : Json(grid.refusal);
  if (!grid.refusal.empty()) row("refused", grid.refusal);
}

void InfoEntry::row(std::string_view label, std::string_view value) {
  text += fmt::format("  {:<9}{}\n", label, value);
}

void InfoEntry::add_field(const Field& field) {
  const std::vector<double> missing(field.missing_values.begin(), field.missing_values.end());
  const char* type = kTypeNames[static_cast<std::size_t>(field.type)];
  json["fields"].push_back({{"name", field.name},
                            {"type", type},
                            {"units", field.units},
                            {"scale_factor", field.scale_factor},
                            {"add_offset", field.add_offset},
                            {"missing_values", missing},
                            {"valid_min", field.valid_min},
                            {"valid_max", field.valid_max},
                            {"blending", field.categorical ? "nearest" : (field.circle > 0 ? "arc" : "plain")},
                            {"attributes", json_of(field.attributes)}});
  std::string line = fmt::format("{}: {}", with_units(field.name, field.units), type);
  if (field.scale_factor != 1 || field.add_offset != 0)
    line += fmt::format(", packed: value = raw * {:.10g} + {:.10g}", field.scale_factor, field.add_offset);
  if (!missing.empty()) line += fmt::format(", missing: {:.10g}", fmt::join(missing, ", "));
  if (std::isfinite(field.valid_min) || std::isfinite(field.valid_max))
    line += fmt::format(", valid from {:.10g} to {:.10g}", field.valid_min, field.valid_max);
  if (field.categorical) line += ", classes, which are never blended";
  if (field.circle > 0) line += ", a direction, blended along the shorter arc";
  row("field", line);
}

void InfoEntry::add_axis(const Axis& axis, bool quietly) {
  std::vector<double> jumps, edges;
  std::size_t gaps = 0;
  for (std::int64_t i = 0; i < std::ssize(axis.nodes); ++i) {
    if (axis.jumps_after(i)) jumps.push_back(axis.node(i));
    if (axis.edges.empty() || axis.size == 1) continue;
    if (i == 0 || edges.back() != axis.cell_begin(i)) edges.push_back(axis.cell_begin(i));
    gaps = edges.size() - static_cast<std::size_t>(i) - 1;
    edges.push_back(axis.cell_end(i));
  }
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
                          {"direction", axis.descending ? "descending" : "ascending"},
                          {"registration", axis.cell_registered ? "cell" : "node"},
                          {"longitude", axis.longitude},
                          {"global", axis.period > 0},
                          {"latitude", axis.latitude},
                          {"projected", axis.projected},
                          {"edges", axis.edges},
                          {"discontinuities", jumps},
                          {"attributes", json_of(axis.attributes)},
                          {"remark", axis.remark}});
  if (quietly) return;
  row(fmt::format("axis {}", json["axes"].size() - 1),
      fmt::format("{}: {}{}", with_units(axis.name, axis.units), extent_text(axis), meaning_text(axis)));
  if (!edges.empty())
    row("", fmt::format("cell edges at {}{}", abridged(edges),
                        gaps == 0 ? "" : fmt::format("; gaps between cells: {}", gaps)));
  if (!jumps.empty()) row("", fmt::format("discontinuities at {}", abridged(jumps)));
  if (!axis.remark.empty()) row("", axis.remark);
}

void InfoEntry::add_reference_system(const GridDescription& grid, bool quietly) {
  json["grid_mapping"] = json_of(grid.grid_mapping);
  std::string name = text_of(grid.grid_mapping, "grid_mapping_name"), parameters;
  for (const Attribute& one : grid.grid_mapping) {
    if (!one.numbers.empty()) parameters += fmt::format(", {} {:.10g}", one.name, fmt::join(one.numbers, " "));
    const bool names_it = is_one_of(one.name, {"crs_wkt", "spatial_ref", "proj4", "proj4_string", "epsg_code"});
    if (name.empty() && names_it) name = one.text.substr(0, one.text.find(','));
  }
  if (name.empty() && std::ranges::any_of(grid.axes, &Axis::projected))
    name = "projected or rotated; the file does not say how";
  if (!name.empty() && !quietly) row("crs", name + parameters);
}

void InfoEntry::add_storage(const GridDescription& grid, const Placement& plan) {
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

void InfoEntry::add_points(const PointFormat& format, const Coverage& coverage, const std::vector<Axis>& axes) {
  std::vector<std::string> columns;
  Json listed;
  for (const AxisColumn& each : format.axis_columns) {
    columns.push_back(format.describe(each, axes));
    listed.push_back({{"axis", axes[each.axis].name},
                      {"column", each.column + 1},
                      {"heading", format.columns[each.column]},
                      {"by_position", each.by_position},
                      {"units", each.units}});
  }
  row("columns", fmt::to_string(fmt::join(columns, "; ")));
  Json& points = json["points"] = {{"count", coverage.count()}, {"outside", coverage.outside()}, {"columns", listed}};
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
                              {"in_gaps", along.in_gaps},
                              {"nan", along.not_a_number},
                              {"hint", coverage.hint(d)}});
    std::string line = fmt::format("{} from {:.10g} to {:.10g}", axes[d].name, along.min, along.max);
    if (along.below.count > 0)
      line += fmt::format("; {} below, by up to {:.6g}", along.below.count, along.below.farthest);
    if (along.above.count > 0)
      line += fmt::format("; {} above, by up to {:.6g}", along.above.count, along.above.farthest);
    if (along.in_gaps > 0) line += fmt::format("; {} in gaps between cells", along.in_gaps);
    if (along.not_a_number > 0) line += fmt::format("; {} NaN", along.not_a_number);
    if (!coverage.hint(d).empty()) line += "; " + coverage.hint(d);
    row("", line);
  }
}

}  // namespace gridcache::cli
