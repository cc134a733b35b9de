#include <pthread.h>

#include <cstdlib>
#include <cstring>
#include <optional>

#include <gridcache/netcdf_lock.hpp>
#include "base/fail.hpp"
#include "bindings/handles.hpp"

using namespace gridcache;
using namespace gridcache::detail;

namespace {

/// Of each thread's message. A thread_local string would be gone before exit handlers run, and `dlopen` has no room
/// for a thread_local array.
std::optional<pthread_key_t> last_error_key() noexcept {
  static const auto made = [] {
    pthread_key_t key{};
    return pthread_key_create(&key, std::free) == 0 ? std::optional{key} : std::nullopt;
  }();
  return made;
}

template <class Value>
std::span<Value> values_of(const Grid& grid, Value* values, size_t count) {
  return {required(values), count * grid.point_functions().field_count};
}

std::span<Status> statuses(uint8_t* status, size_t count) {
  return {reinterpret_cast<Status*>(status), status == nullptr ? 0 : count};
}

template <class Value>
int sample(const gridcache_grid* handle, size_t count, const double* points, Value* values, uint8_t* status) {
  return without_exceptions([&] {
    const Grid& grid = required(handle)->grid;
    if (count > 0)
      grid.sample({required(points), count * grid.dimensions()}, values_of(grid, values, count),
                  statuses(status, count));
  });
}

template <class Value>
int sample_columns(const gridcache_grid* handle, size_t count, const double* const* columns, const ptrdiff_t* strides,
                   Value* values, uint8_t* status) {
  return without_exceptions([&] {
    const Grid& grid = required(handle)->grid;
    if (count == 0) return;
    std::array<Column, kMaxDimensions> all;
    for (std::size_t d = 0; d < grid.dimensions(); ++d)
      all[d] = {required(columns)[d], count, strides != nullptr ? strides[d] : 1};
    grid.sample(std::span{all.data(), grid.dimensions()}, values_of(grid, values, count), statuses(status, count));
  });
}

}  // namespace

int detail::record_error(const std::exception& caught) noexcept {
  static_assert(static_cast<int>(ErrorKind::mpi) + 1 == GRIDCACHE_ERROR_MPI);
  const auto [kind, message] = classify(caught);
  if (const auto key = last_error_key()) {
    void *before = pthread_getspecific(*key), *copy = strdup(message);
    std::free(pthread_setspecific(*key, copy) == 0 ? before : copy);
  }
  return static_cast<int>(kind) + 1;
}

void detail::refuse_null() { fail(ErrorKind::usage, "a null pointer, or a handle that was never opened, was passed"); }

Options detail::options_from(const char* text) {
  Options options;
  options.set_all(text == nullptr ? "" : text);
  return options;
}

char* detail::text_of(const Report& report, gridcache_format format) {
  char* text = strdup((format == GRIDCACHE_JSON ? report.json() : report.table()).c_str());
  if (text == nullptr) throw std::bad_alloc{};
  return text;
}

const char* gridcache_last_error() {
  const auto key = last_error_key();
  const void* message = key ? pthread_getspecific(*key) : nullptr;
  return message != nullptr ? static_cast<const char*>(message) : "";
}

int gridcache_open(const char* file, const char* options, gridcache_grid** grid) {
  return without_exceptions([&] {
    *required(grid) = nullptr;
    *grid = new gridcache_grid{Grid::open(required(file), options_from(options)), false};
  });
}

int gridcache_close(gridcache_grid* grid) {
  return without_exceptions([&] {
    if (grid == nullptr) return;
    if (grid->borrowed) fail(ErrorKind::usage, "this grid belongs to a catalog or a nested grid; close that");
    const std::unique_ptr<gridcache_grid> owned{grid};
    owned->grid.close();
  });
}

int gridcache_load(const char* yaml_file, gridcache_catalog** catalog) {
  return without_exceptions([&] {
    *required(catalog) = nullptr;
    *catalog = new gridcache_catalog{Catalog::load(required(yaml_file))};
  });
}

int gridcache_catalog_grid(const gridcache_catalog* catalog, const char* name, gridcache_grid** grid) {
  return without_exceptions([&] {
    *required(grid) = nullptr;
    (void)required(catalog)->catalog.grid(required(name));  // for its message
    *grid = catalog->grids.at(name).get();
  });
}

int gridcache_catalog_close(gridcache_catalog* catalog) {
  return without_exceptions([owned = std::unique_ptr<gridcache_catalog>{catalog}] {
    if (owned) owned->leave ? owned->leave() : owned->catalog.close();
  });
}

size_t gridcache_dimensions(const gridcache_grid* grid) { return grid == nullptr ? 0 : grid->grid.dimensions(); }
size_t gridcache_fields(const gridcache_grid* grid) { return grid == nullptr ? 0 : grid->grid.fields().size(); }
size_t gridcache_levels(const gridcache_grid* grid) { return grid == nullptr ? 0 : grid->grid.levels(); }

const char* gridcache_field_name(const gridcache_grid* grid, size_t field) {
  return field < gridcache_fields(grid) ? grid->grid.fields()[field].name.c_str() : nullptr;
}

int gridcache_get_axis(const gridcache_grid* grid, size_t dimension, gridcache_axis* axis) {
  return without_exceptions([&] {
    if (dimension >= required(grid)->grid.dimensions())
      fail(ErrorKind::usage, "the grid has only {} axes", grid->grid.dimensions());
    const Axis& found = grid->grid.axes()[dimension];
    *required(axis) = {found.name.c_str(), found.units.c_str(), found.size, found.lower, found.upper, found.step};
  });
}

int gridcache_level(const gridcache_grid* grid, size_t index, gridcache_grid** level) {
  return without_exceptions([&] {
    (void)required(grid)->grid.level(index);  // for its message
    *required(level) = grid->levels.empty() ? const_cast<gridcache_grid*>(grid) : grid->levels[index].get();
  });
}

int gridcache_at(const gridcache_grid* grid, const double* point, double* values) {
  return without_exceptions(
      [&] { required(grid)->grid.point_functions().all_fields(required(point), required(values)); });
}

int gridcache_sample(const gridcache_grid* grid, size_t count, const double* points, double* values, uint8_t* status) {
  return sample(grid, count, points, values, status);
}
int gridcache_sample_float(const gridcache_grid* grid, size_t count, const double* points, float* values,
                           uint8_t* status) {
  return sample(grid, count, points, values, status);
}

int gridcache_sample_columns(const gridcache_grid* grid, size_t count, const double* const* columns,
                             const ptrdiff_t* strides, double* values, uint8_t* status) {
  return sample_columns(grid, count, columns, strides, values, status);
}
int gridcache_sample_columns_float(const gridcache_grid* grid, size_t count, const double* const* columns,
                                   const ptrdiff_t* strides, float* values, uint8_t* status) {
  return sample_columns(grid, count, columns, strides, values, status);
}

int gridcache_read(const gridcache_grid* grid, const int64_t* first, const int64_t* count, double* values) {
  return without_exceptions([&] {
    const std::size_t dimensions = required(grid)->grid.dimensions();
    const CellBox box{{required(first), first + dimensions}, {required(count), count + dimensions}};
    grid->grid.read(box, std::span{required(values), box.cells() * gridcache_fields(grid)});
  });
}

int gridcache_prefetch(const gridcache_grid* grid, const double* lower, const double* upper, int* all_fit) {
  return without_exceptions([&] {
    const std::size_t dimensions = required(grid)->grid.dimensions();
    const bool fit =
        grid->grid.prefetch({{required(lower), lower + dimensions}, {required(upper), upper + dimensions}});
    if (all_fit != nullptr) *all_fit = fit ? 1 : 0;
  });
}

int gridcache_counter(const gridcache_grid* grid, const char* name, uint64_t* count) {
  return without_exceptions([&] {
    std::map<std::string, std::uint64_t> sums;
    for (const LevelReport& level : required(grid)->grid.report().levels)
      for (const CounterSpread& spread : level.spreads) sums[spread.name] += spread.sum;
    if (!sums.contains(required(name))) fail(ErrorKind::usage, "there is no counter '{}'; a report lists them", name);
    *required(count) = sums[name];
  });
}

int gridcache_report(const gridcache_grid* grid, gridcache_format format, char** text) {
  return without_exceptions([&] { *required(text) = text_of(required(grid)->grid.report(), format); });
}

void gridcache_lock_netcdf() { netcdf_mutex().lock(); }
void gridcache_unlock_netcdf() { netcdf_mutex().unlock(); }
