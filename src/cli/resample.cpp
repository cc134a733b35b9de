#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/number_type.hpp"
#include "cli/lattice.hpp"
#include "cli/output_file.hpp"
#include "cli/subcommands.hpp"
#include "io/netcdf/grid_writer.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

constexpr double kMaxNodes = 1 << 28;

/// The output's axis, ascending: the source's nodes between `lower` and `upper`, or new ones from `lower` on.
Axis plan_axis(Axis axis, double lower, double upper, double spacing) {
  std::vector<double> nodes;
  const bool bounded = std::isfinite(lower) || std::isfinite(upper);
  const auto [least, most] = std::minmax({axis.node(0), axis.node(axis.size - 1)});
  if (axis.longitude && lower > upper) upper += kFullCircle;
  // The same turn of the globe as the nodes.
  const double shift =
      axis.longitude && std::isfinite(lower + upper) ? turns_towards((lower + upper) / 2, (least + most) / 2) : 0;
  if (!std::isfinite(lower)) lower = least;
  if (!std::isfinite(upper)) upper = most;
  if (spacing > 0 && axis.size > 1) {
    const double steps = std::floor((upper - lower) / spacing + 1e-6);
    if (steps > kMaxNodes)
      fail(ErrorKind::option, "a spacing of {} gives '{}' more than {} nodes", spacing, axis.name, kMaxNodes);
    for (std::int64_t i = 0; i <= static_cast<std::int64_t>(steps); ++i)
      nodes.push_back(std::min(lower + static_cast<double>(i) * spacing, upper));
  } else {
    const double slack = axis.size > 1 ? axis.rounding + 1e-6 * axis.step : kInfinity;
    for (const double turn :
         axis.period > 0 && bounded ? std::vector{-kFullCircle, 0.0, kFullCircle} : std::vector{0.0})
      for (std::int64_t n = 0; n < (axis.period > 0 && bounded ? axis.period : axis.size); ++n)
        if (const double node = axis.node(axis.descending ? axis.size - 1 - n : n) + shift + turn;
            node >= lower - slack && node <= upper + slack)
          nodes.push_back(node);
  }
  if (nodes.empty())
    fail(ErrorKind::option, "no node of '{}' lies between {} and {}; give a --spacing", axis.name, lower, upper);
  axis.cell_registered &= spacing == 0;
  axis.size = std::ssize(nodes);
  axis.nodes = std::move(nodes);
  return axis;
}

std::vector<Axis> plan_axes(const Grid& grid, const Box& region, std::vector<double> spacings, bool compound) {
  spacings.resize(grid.dimensions(), spacings.size() == 1 ? spacings[0] : 0);
  std::vector<Axis> axes;
  for (const Axis& axis : grid.axes()) {
    const std::size_t d = axes.size();
    // ASAGI takes every axis for even: as fine as the finest step, and ending on the last node.
    const double span = std::abs(axis.node(axis.size - 1) - axis.node(0));
    if (compound && spacings[d] == 0 && !axis.even) spacings[d] = span / std::ceil(span / axis.step - 1e-6);
    const bool cropped = d < region.lower.size();
    axes.push_back(
        plan_axis(axis, cropped ? region.lower[d] : -kInfinity, cropped ? region.upper[d] : kInfinity, spacings[d]));
  }
  return axes;
}

/// Floats where they lose nothing that the source has.
std::vector<Field> plan_fields(const Grid& grid, bool compound) {
  std::vector<Field> fields = grid.fields();
  for (Field& field : fields) {
    const bool narrow = field.type == NumberType::float32 || size_of(field.type) <= 2;
    field.type = compound || (narrow && field.add_offset == 0) ? NumberType::float32 : NumberType::float64;
  }
  return fields;
}

}  // namespace

void resample(const Job& job, const SourceArguments& source, const ResampleArguments& arguments) {
  const std::vector<double> spacings = numbers_of("--spacing", arguments.spacing);
  if (!std::ranges::all_of(spacings, [](double spacing) { return spacing >= 0 && std::isfinite(spacing); }))
    throw UsageError{"--spacing: a spacing is positive, or 0"};
  GridSpec spec = resolve(job, source);
  const Box region = spec.levels.front().options.region.value_or(Box{});
  // A finer level need not reach into the region.
  for (std::size_t level = 1; level < spec.levels.size() && source.gives("region"); ++level)
    spec.levels[level].options.region.reset();
  std::optional<OutputFile> output;
  job.on_leader([&] { output.emplace(arguments.output, source, spec); });
  Grid grid = job.ranks().open(spec);
  if (spacings.size() > 1 && spacings.size() != grid.dimensions())
    throw UsageError{fmt::format("--spacing: give one number or {}, not {}", grid.dimensions(), spacings.size())};

  std::vector<std::vector<double>> nodes;
  std::optional<GridWriter> writer;
  job.together([&] {
    const std::vector<Axis> axes = plan_axes(grid, region, spacings, arguments.compound);
    const std::vector<Field> fields = plan_fields(grid, arguments.compound);
    double bytes = 0;
    for (const Field& field : fields) bytes += static_cast<double>(size_of(field.type));
    for (const Axis& axis : axes) bytes *= static_cast<double>(nodes.emplace_back(axis.nodes).size());
    if (!output) return;
    output->require_room(bytes);
    writer.emplace(output->draft(), arguments.output, axes, fields, arguments.compound);
  });
  sample_lattice(job, grid, nodes, "resample",
                 [&](const IndexBox& box, std::span<const double> values) { writer.value().write(box, values); });
  job.on_leader([&] {
    writer.value().close();
    output.value().commit();
  });
  grid.close();
}

}  // namespace gridcache::cli
