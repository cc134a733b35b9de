#include <gridcache/grid.hpp>

#include "base/default_arithmetic.hpp"
#include "base/fail.hpp"
#include "grid/open/events.hpp"
#include "grid/open/opening.hpp"
#include "model/coordinate_box.hpp"
#include "numa/fork.hpp"

namespace gridcache {
namespace {

using namespace detail;

const Lookup& lookup_of(const PointFunctions* functions) { return static_cast<const Lookup&>(*functions); }

template <class Value>
void sample_checked(const Lookup& lookup, const Points& points, std::span<Value> values, std::span<Status> status) {
  require_count("values", values.size(), points.count * lookup.field_count);
  if (!status.empty()) require_count("statuses", status.size(), points.count);
  lookup.sample(points, values.data(), status.empty() ? nullptr : status.data(), lookup.own_missing);
}

/// C and Fortran can pass what no C++ container holds.
void require_plausible_size(std::size_t size) {
  if (static_cast<std::ptrdiff_t>(size) < 0)
    fail(ErrorKind::usage, "the number of points is negative, or unknown as for an assumed-size array");
}

/// Apart, so that a small batch needs no stack frame.
template <class Value>
[[gnu::noinline]] void sample_large(const Lookup& lookup, std::span<const double> points, std::span<Value> values,
                                    std::span<Status> status) {
  require_plausible_size(points.size());
  require_plausible_size(values.size());
  const std::size_t count = points.size() / lookup.dimensions;
  if (count * lookup.dimensions != points.size())
    fail(ErrorKind::usage, "{} coordinates are no whole number of points with {} each", points.size(),
         lookup.dimensions);
  sample_checked(lookup, {points.data(), lookup.dimensions, count}, values, status);
}

template <class Value>
void sample_interleaved(const Lookup& lookup, std::span<const double> points, std::span<Value> values,
                        std::span<Status> status) {
  const std::size_t count = values.size() / lookup.field_count;
  const bool is_small = count > 0 && count <= lookup.small_batch_limit && status.empty();
  if (is_small && points.size() == count * lookup.dimensions && values.size() == count * lookup.field_count)
    return std::get<SmallBatch<Value>>(lookup.small_batches)(lookup, points.data(), values.data(), count);
  sample_large(lookup, points, values, status);
}

template <class Value>
void sample_columns(const Lookup& lookup, std::span<const Column> columns, std::span<Value> values,
                    std::span<Status> status) {
  require_count("columns", columns.size(), lookup.dimensions);
  require_plausible_size(columns.front().size);
  for (std::size_t d = 0; d < columns.size(); ++d) {
    if (columns[d].size != columns.front().size)
      fail(ErrorKind::usage, "the columns must be equally long, but column 0 has {} coordinates and column {} has {}",
           columns.front().size, d, columns[d].size);
    if (columns[d].data == nullptr && columns[d].size > 0) fail(ErrorKind::usage, "column {} is a null pointer", d);
  }
  sample_checked(lookup, Points{columns}, values, status);
}

}  // namespace

void throw_wrong_count(const char* what, std::size_t given, std::size_t needed) {
  fail(ErrorKind::usage, "wrong number of {}: the grid needs {}, but {} were given", what, needed, given);
}

Grid Grid::open(const std::filesystem::path& file, const Options& options) {
  return open(GridSpec{.levels = {{file, options}}});
}

Grid Grid::open(const GridSpec& spec) {
  std::vector<std::shared_ptr<OpenLevel>> levels;
  open_levels(alone(), sources_of(spec), levels);
  return GridState::make_grid(std::move(levels));
}

Grid from_array(const ArrayLayout& layout, const Numbers& values, const Options& options) {
  std::vector<std::shared_ptr<OpenLevel>> levels;
  open_levels(alone(), {source_of(layout, values, nullptr, options)}, levels);
  return GridState::make_grid(std::move(levels));
}

Grid::Grid(std::shared_ptr<GridState> state) : state_{std::move(state)}, functions_{&state_->lookup()} {}

void Grid::sample_several(std::span<const double> points, std::span<float> values, std::span<Status> status) const {
  sample_interleaved(lookup_of(functions_), points, values, status);
}

void Grid::sample_several(std::span<const double> points, std::span<double> values, std::span<Status> status) const {
  sample_interleaved(lookup_of(functions_), points, values, status);
}

void Grid::sample(const Columns& columns, std::span<float> values, std::span<Status> status) const {
  sample_columns(lookup_of(functions_), columns.all(), values, status);
}

void Grid::sample(const Columns& columns, std::span<double> values, std::span<Status> status) const {
  sample_columns(lookup_of(functions_), columns.all(), values, status);
}

void Grid::read(const CellBox& box, std::span<float> values) const { state_->coarsest().read(box, values); }
void Grid::read(const CellBox& box, std::span<double> values) const { state_->coarsest().read(box, values); }
void Grid::read_raw(const CellBox& box, std::span<std::byte> cells) const { state_->coarsest().read_raw(box, cells); }

void Grid::decode(std::span<const std::byte> cell, std::span<double> values) const {
  const DefaultArithmetic arithmetic;
  require_count("bytes", cell.size(), cell_bytes());
  require_count("values", values.size(), functions_->field_count);
  const Decoding& decoding = state_->coarsest().decoding;
  for (std::size_t f = 0; f < values.size(); ++f)
    values[f] = rules::with_canonical_nan<ScalarOps>(decoding.fields[f].decode(cell.data()));
}

CellBox Grid::all_cells() const { return to_cell_box(state_->coarsest().cells.layout().all_cells(), dimensions()); }

CellBox Grid::cells_in(const Box& box) const {
  const DefaultArithmetic arithmetic;
  state_->coarsest().require_coordinates();
  return detail::cells_in(axes(), box);
}

bool Grid::prefetch(const Box& box) const {
  bool fit = true;
  for (const auto& opened : state_->levels) fit &= opened->level.prefetch(box);
  return fit;
}

std::size_t Grid::levels() const noexcept { return state_->levels.size(); }

Grid Grid::level(std::size_t index) const {
  if (index >= levels()) fail(ErrorKind::usage, "there is no level {}; the grid has {}", index, levels());
  return GridState::make_grid({state_->levels[index]});
}

const GridDescription& Grid::description() const noexcept { return state_->coarsest().description; }
const std::vector<Axis>& Grid::axes() const noexcept { return state_->coarsest().description.axes; }
const std::vector<Field>& Grid::fields() const noexcept { return state_->coarsest().description.fields; }
const Placement& Grid::placement() const noexcept { return state_->coarsest().recorder->placement(); }

Counters Grid::counters() const {
  const ForkDelay delay;
  Counters sum;
  for (const auto& opened : state_->levels) sum += opened->level.recorder->summary().counters;
  return sum;
}

std::vector<Counters> Grid::thread_counters() const {
  const ForkDelay delay;
  std::map<std::uint32_t, Counters> by_slot;
  for (const auto& opened : state_->levels)
    for (const auto& [slot, counters] : opened->level.recorder->thread_counters()) by_slot[slot] += counters;
  std::vector<Counters> threads;
  threads.reserve(by_slot.size());
  for (const auto& [slot, counters] : by_slot) threads.push_back(counters);
  return threads;
}

Report Grid::report() const {
  const ForkDelay delay;
  Report report;
  for (const auto& opened : state_->levels) {
    const Recorder& recorder = *opened->level.recorder;
    report.levels.push_back(recorder.report({recorder.summary()}));
  }
  return report;
}

void Grid::on_event(const EventCallback& callback) {
  for (const auto& opened : state_->levels) {
    opened->level.observer = callback ? observe_events(opened->level, callback) : nullptr;
    opened->level.cells.reset_fast_paths();
  }
}

void Grid::close() {
  for (const auto& opened : state_->levels) opened->close();
}

}  // namespace gridcache
