#include "grid/open/store_name.hpp"

#include <fmt/core.h>

#include "config/option_table.hpp"
#include "io/file_on_disk.hpp"

namespace gridcache::detail {

std::string store_name(const CellReader& reader, const Options& options, const LevelUnits& units) {
  std::string name = fmt::format("{}\n{}", reader.file()->settled_version(), print_options(options, false));
  for (const auto* list : {&units.axes, &units.fields, &units.slices}) {
    for (const LevelUnits::Named& each : *list)
      name += fmt::format("{};{};{};{};{}\n", each.name, each.units, each.file_units, each.rescaling.scale,
                          each.rescaling.offset);
    name += '\n';
  }
  return name;
}

}  // namespace gridcache::detail
