#include "grid/lookup/level.hpp"

#include <fmt/format.h>

#include "base/fail.hpp"
#include "grid/lookup/point_lookup.hpp"
#include "grid/report/tally.hpp"
#include "model/axis_geometry.hpp"

namespace gridcache::detail {

Level::Level(GridDescription grid, Options chosen, std::unique_ptr<BlockSupply> blocks, std::shared_ptr<Ledger> record)
    : slots{record->threads.slots()},
      strides{strides_of(grid.shape(), grid.cell_bytes)},
      first_codec{grid.fields.front()},
      layout{blocks->layout},
      codecs(grid.fields.begin(), grid.fields.end()),
      description{std::move(grid)},
      options{std::move(chosen)},
      supply{std::move(blocks)},
      ledger{std::move(record)} {
  dimensions = description.axes.size();
  field_count = codecs.size();
  cell_bytes = description.cell_bytes;
  for (std::size_t d = 0; d < dimensions; ++d) locators[d] = AxisLocator{description.axes[d]};
  for (std::size_t d = 0; d + 1 < dimensions; d += 2) pairs[d / 2] = {locators[d], locators[d + 1]};
  alike = are_alike(codecs);
  plain_floats = are_plain_floats(codecs);
  if (ledger->placement.block.empty()) dense = supply->store->pages.data();
  choose_point_path(*this);
}

ThreadState& Level::enrol() const {
  if (!supply) fail(ErrorKind::usage, "{}: the grid has been closed", description.source);
  return ledger->threads.enrol(dense == nullptr ? supply.get() : nullptr, options.numa != Numa::off);
}

bool Level::clamps(const double* point, ThreadState& state) const {
  if (options.outside == Outside::nan) return false;
  if (options.outside == Outside::error ||
      std::any_of(point, point + dimensions, [](double x) { return std::isnan(x); }))
    fail_outside(point, state);
  return true;
}

void Level::fail_outside(const double* point, ThreadState& state) const {
  bump(state.counters.outside);
  throw Error{ErrorKind::outside, outside_message(point)};
}

std::string Level::outside_message(const double* point) const {
  std::vector<std::string> causes;
  for (std::size_t d = 0; d < dimensions; ++d) {
    const Axis& axis = description.axes[d];
    if (std::isnan(point[d])) {
      causes.push_back(fmt::format("{} is NaN", axis.name));
    } else if (!locators[d].covers(point[d])) {
      causes.push_back(fmt::format("{} = {} is not in [{}, {}]", axis.name, point[d], axis.lower, axis.upper));
      if (const std::string hint = hint_at_unmarked_longitude(axis, point[d]); !hint.empty())
        causes.back() += " (" + hint + ")";
    }
  }
  return fmt::format("{}: the point ({}) is outside the grid: {}", description.source,
                     fmt::join(point, point + dimensions, ", "), fmt::join(causes, " and "));
}

void Level::fail_missing(const double* point) const {
  fail(ErrorKind::missing, "{}: the value at ({}) is missing", description.source,
       fmt::join(point, point + dimensions, ", "));
}

void Level::close() {
  if (const auto closing = std::exchange(on_close, nullptr)) closing();
  release();
}

void Level::release() noexcept {
  ledger->threads.drop_caches();
  supply.reset();
  while_open.reset();
}

}  // namespace gridcache::detail
