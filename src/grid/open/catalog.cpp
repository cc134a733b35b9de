#include <gridcache/catalog.hpp>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "config/yaml_catalog.hpp"

namespace gridcache {

std::vector<GridSpec> Catalog::read(const std::filesystem::path& yaml_file) {
  return detail::parse_catalog(detail::read_small_file(yaml_file), yaml_file);
}

Catalog Catalog::load(const std::filesystem::path& yaml_file) {
  std::vector<std::pair<std::string, Grid>> grids;
  for (const GridSpec& spec : read(yaml_file)) grids.emplace_back(spec.name, Grid::open(spec));
  return Catalog{std::move(grids)};
}

const Grid& Catalog::grid(std::string_view name) const {
  for (const auto& [known, grid] : grids_)
    if (known == name) return grid;
  detail::fail(ErrorKind::variable, "no grid '{}'; {}", name, detail::suggest(name, names()));
}

std::vector<std::string> Catalog::names() const {
  return detail::each_text(grids_, &std::pair<std::string, Grid>::first);
}

Report Catalog::report() const {
  Report all;
  for (const auto& entry : grids_)
    for (LevelReport& level : entry.second.report().levels) all.levels.push_back(std::move(level));
  return all;
}

void Catalog::close() {
  for (auto& entry : grids_) entry.second.close();
}

}  // namespace gridcache
