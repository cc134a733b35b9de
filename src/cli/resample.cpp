#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/fail.hpp"
#include "base/number_type.hpp"
#include "base/text.hpp"
#include "cli/axis_order.hpp"
#include "cli/lattice.hpp"
#include "cli/output_file.hpp"
#include "cli/resampled_axis.hpp"
#include "cli/subcommands.hpp"
#include "io/netcdf/grid_writer.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

constexpr double kAnnouncedBytes = 1 << 20;
/// In cells. To move nodes that are so nearly even would change the values as much as to take them for even does.
constexpr double kMostUnevenness = 0.01;
/// Spacings that the user did not give may not make the output both this large, and this many times the source's nodes.
constexpr double kMostUnaskedBytes = 32 << 20, kMostUnaskedGrowth = 16;

/// What is to be written.
class OutputPlan {
public:
  OutputPlan(const Grid& grid, const Options& options, std::vector<double> spacings, bool compound)
      : description{.fields = grid.fields(),
                    .grid_mapping = grid.description().grid_mapping,
                    .slices = grid.description().slices} {
    for (Field& field : description.fields) {
      // Floats where they lose nothing that the source has.
      const bool narrow = field.type == NumberType::float32 || size_of(field.type) <= 2;
      field.type = compound || (narrow && field.add_offset == 0) ? NumberType::float32 : NumberType::float64;
      bytes += static_cast<double>(size_of(field.type));
    }
    spacings.resize(grid.dimensions(), spacings.size() == 1 ? spacings[0] : 0);
    const std::vector<LevelAxis> sources = level_axes(grid, options.region.value_or(Box{}));
    for (std::size_t d = 0; d < sources.size(); ++d) add_axis(sources[d], spacings[d], compound, options);
    if (bytes > kMostUnaskedBytes && unasked_growth_ > kMostUnaskedGrowth)
      fail(ErrorKind::option, "even axes that are as fine as the finest steps would take {}; choose a --spacing",
           size_text());
  }

  void announce(const std::string& name) const {
    if (bytes < kAnnouncedBytes && notes_.empty()) return;
    fmt::print(stderr, "gridcache: writing {} to {}\n", size_text(), name);
    for (const std::string& note : notes_) fmt::print(stderr, "gridcache: {}\n", note);
  }

  GridDescription description;
  std::vector<std::vector<double>> asked;
  double bytes = 0;

private:
  void add_axis(const LevelAxis& source, double spacing, bool compound, const Options& options) {
    const Axis& axis = source.axis;
    // ASAGI takes every axis for even.
    const bool picks_spacing =
        spacing == 0 && (source.spans_levels || (compound && unevenness(axis) > kMostUnevenness));
    if (picks_spacing) spacing = source.spans_levels ? source.finest_step : even_spacing(axis);
    const auto own = options.interpolation_along.find(axis.name);
    const bool takes_nearest =
        (own != options.interpolation_along.end() ? own->second : options.interpolation) == Interpolation::nearest;
    ResampledAxis output = spacing > 0 && axis.size > 1 ? space_nodes(source, spacing, compound || picks_spacing)
                                                        : keep_nodes(source, takes_nearest);
    const auto count = static_cast<double>(output.axis.size);
    if (picks_spacing) {
      output.note = fmt::format("'{}' becomes even, with {} nodes for {}", axis.name, count, axis.size);
      unasked_growth_ *= count / static_cast<double>(axis.size);
    }
    if (!output.note.empty()) notes_.push_back(output.note);
    bytes *= count;
    description.axes.push_back(std::move(output.axis));
    asked.push_back(std::move(output.asked));
  }

  [[nodiscard]] std::string size_text() const {
    const auto sizes = each_text(description.axes, [](const Axis& axis) { return std::to_string(axis.size); });
    return fmt::format("{} cells ({})", fmt::join(sizes, " x "),
                       format_bytes(static_cast<std::uint64_t>(std::min(bytes, 0x1p63))));
  }

  std::vector<std::string> notes_;
  double unasked_growth_ = 1;
};

}  // namespace

void resample(const Job& job, const SourceArguments& source, const ResampleArguments& arguments) {
  const std::vector<double> spacings = numbers_of("--spacing", arguments.spacing);
  if (!std::ranges::all_of(spacings, [](double spacing) { return spacing >= 0 && std::isfinite(spacing); }))
    throw UsageError{"--spacing: a spacing is positive, or 0"};
  // SeisSol interpolates between the nodes, so steps at new ones would stay in its model.
  GridSpec spec =
      resolve(job, source, {.interpolation = arguments.compound ? Interpolation::linear : Interpolation::nearest});
  crop_only_level_0(spec, source);
  std::optional<OutputFile> output;
  job.on_leader([&] { output.emplace(arguments.output, source, spec); });
  const std::vector<GridDescription> described = job.ranks().describe(spec);
  const std::string doubt = put_longitude_first(spec, described);
  if (const std::size_t needed = described.front().axes.size(); spacings.size() > 1 && spacings.size() != needed)
    throw UsageError{fmt::format("--spacing: give one number or {}, not {}", needed, spacings.size())};
  job.together([&] {
    if (!doubt.empty() && spacings.size() > 1) throw Error{ErrorKind::file, doubt};
  });
  Grid grid = job.ranks().open(spec);

  std::optional<OutputPlan> plan;
  std::optional<GridWriter> writer;
  job.together([&] {
    const OutputPlan& planned = plan.emplace(grid, spec.levels.front().options, spacings, arguments.compound);
    if (!output) return;
    output->require_room(planned.bytes);
    planned.announce(arguments.output);
    writer.emplace(output->draft(), arguments.output, planned.description, arguments.compound);
  });
  sample_lattice(job, grid, plan.value().asked, "resample",
                 [&](const IndexBox& box, std::span<const double> values) { writer.value().write(box, values); });
  job.on_leader([&] {
    writer.value().close();
    output.value().commit();
  });
  grid.close();
}

}  // namespace gridcache::cli
