#include <gridcache/grid.hpp>

#include "base/fail.hpp"
#include "grid/lookup/box_read.hpp"
#include "grid/lookup/nested_levels.hpp"
#include "grid/lookup/sampling.hpp"
#include "grid/open/opening.hpp"
#include "model/coordinate_box.hpp"

namespace gridcache {
namespace {

using detail::GridState;
using detail::Level;

const Level& coarsest(const GridState& state) { return *state.levels.front(); }

}  // namespace

void detail::throw_wrong_count(const char* what, std::size_t given, std::size_t needed) {
  fail(ErrorKind::usage, "wrong number of {}: the grid needs {}, but {} were given", what, needed, given);
}

Grid Grid::open(const std::filesystem::path& file, const Options& options) {
  return open(GridSpec{.levels = {{file, options}}});
}

Grid Grid::open(const GridSpec& spec) {
  detail::Team alone;
  std::vector<std::shared_ptr<Level>> levels;
  for (const detail::Origin& origin : detail::origins_of(spec)) levels.push_back(open_level(alone, origin));
  return nest(std::move(levels));
}

Grid from_array(const ArrayLayout& layout, const Numbers& values, const Options& options) {
  detail::Team alone;
  return detail::nest({open_level(alone, detail::origin_of(layout, values, nullptr, options))});
}

Grid::Grid(std::shared_ptr<GridState> state) : state_{std::move(state)}, path_{state_.get()} {
  if (levels() == 1) path_ = &coarsest(*state_);
}

void Grid::sample(std::span<const double> points, std::span<float> values, std::span<Status> status) const {
  detail::sample_points(*this, detail::count_points(*this, values.size()), points, values, status);
}

void Grid::sample(std::span<const double> points, std::span<double> values, std::span<Status> status) const {
  detail::sample_points(*this, detail::count_points(*this, values.size()), points, values, status);
}

void Grid::read(const CellBox& box, std::span<float> values) const { read_box(coarsest(*state_), box, values); }
void Grid::read(const CellBox& box, std::span<double> values) const { read_box(coarsest(*state_), box, values); }
void Grid::read_raw(const CellBox& box, std::span<std::byte> cells) const { read_box(coarsest(*state_), box, cells); }

CellBox Grid::all_cells() const { return to_cell_box(coarsest(*state_).layout.all_cells(), dimensions()); }

CellBox Grid::cells_in(const Box& box) const { return detail::cells_in(axes(), box); }

bool Grid::prefetch(const Box& box) const {
  bool fit = true;
  for (const auto& level : state_->levels) fit &= prefetch_box(*level, box);
  return fit;
}

std::size_t Grid::levels() const noexcept { return state_->levels.size(); }

Grid Grid::level(std::size_t index) const {
  if (index >= levels()) detail::fail(ErrorKind::usage, "there is no level {}; the grid has {}", index, levels());
  return detail::nest({state_->levels[index]});
}

const std::vector<Axis>& Grid::axes() const noexcept { return coarsest(*state_).description.axes; }
const std::vector<Field>& Grid::fields() const noexcept { return coarsest(*state_).description.fields; }
const Placement& Grid::placement() const noexcept { return coarsest(*state_).ledger->placement; }

Counters Grid::counters() const {
  Counters sum;
  for (const auto& level : state_->levels) sum += level->ledger->summary().counters;
  return sum;
}

std::vector<Counters> Grid::thread_counters() const {
  std::map<std::uint32_t, Counters> by_slot;
  for (const auto& level : state_->levels)
    for (const auto& [slot, counters] : level->ledger->threads.counters()) by_slot[slot] += counters;
  std::vector<Counters> threads;
  threads.reserve(by_slot.size());
  for (const auto& [slot, counters] : by_slot) threads.push_back(counters);
  return threads;
}

Report Grid::report() const {
  Report report;
  for (const auto& level : state_->levels) report.levels.push_back(level->ledger->report({level->ledger->summary()}));
  return report;
}

void Grid::close() {
  for (const auto& level : state_->levels) level->close();
}

}  // namespace gridcache
