#include "grid/open/source_spec.hpp"

#include <gridcache/describe.hpp>
#include "base/default_arithmetic.hpp"
#include "base/text.hpp"
#include "io/array/array_reader.hpp"
#include "io/cf/grid_reader.hpp"
#include "io/cf/variable_choice.hpp"
#include "io/grid_view.hpp"
#include "io/netcdf/netcdf_dataset.hpp"

namespace gridcache {
namespace detail {
namespace {

/// The one choice among file formats.
std::unique_ptr<Dataset> open_dataset(const std::filesystem::path& file) { return open_netcdf(file); }

}  // namespace

std::shared_ptr<const CellReader> open_file(const std::filesystem::path& file, const Options& options) {
  return read_grid(open_dataset(file), options);
}

std::vector<SourceSpec> sources_of(const GridSpec& spec) {
  std::vector<SourceSpec> sources;
  std::error_code ignored;  // opening says what is wrong with the path
  sources.reserve(spec.levels.size());
  for (const LevelSpec& level : spec.levels)
    sources.push_back({spec.name, sources.size(), level.file.string(), level.options,
                       [file = level.file](const Options& options) { return open_file(file, options); }, false,
                       absolute(level.file, ignored)});
  return sources;
}

SourceSpec source_of(const ArrayLayout& layout, const Numbers& values, const CellBox* held, const Options& options) {
  return {.name = layout.name,
          .options = options,
          .open = [&, held](const Options& chosen) { return open_array(layout, values, held, chosen); },
          .in_memory = true};
}

}  // namespace detail

GridDescription describe(const std::filesystem::path& file, const Options& options) {
  const detail::DefaultArithmetic arithmetic;
  return std::move(describe(GridSpec{.levels = {{file, options}}}).front());
}

std::vector<GridDescription> describe(const GridSpec& spec) {
  const detail::DefaultArithmetic arithmetic;
  std::vector<GridDescription> levels;
  detail::LevelUnits units;
  for (const auto& [file, options] : spec.levels) {
    levels.push_back(view_of(detail::open_file(file, options), options, units)->description());
    units.add(levels.back(), options);
  }
  return levels;
}

std::vector<std::string> list_variables(const std::filesystem::path& file) {
  return detail::each_text(grid_variables(*detail::open_dataset(file)), &detail::Variable::path);
}

std::vector<std::vector<std::string>> group_variables(const std::filesystem::path& file) {
  return detail::group_variables(*detail::open_dataset(file));
}

}  // namespace gridcache
