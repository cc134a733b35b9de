#include "asagi/fortran_api.hpp"

#include <fmt/core.h>

#include <array>
#include <atomic>

#include "asagi/differences.hpp"

namespace {

std::array<std::atomic<asagi_grid*>, 1 << 16> grids;

}  // namespace

int asagi_fortran_adopt(asagi_grid* grid) {
  for (std::size_t id = 0; id < grids.size(); ++id)
    if (asagi_grid* free = nullptr; grids[id].compare_exchange_strong(free, grid)) return static_cast<int>(id);
  gridcache::compat::end_job(fmt::format("Fortran may hold at most {} grids at once", grids.size()));
}

asagi_grid* asagi_fortran_grid(int grid_id) {
  const auto id = static_cast<std::size_t>(grid_id);
  if (id < grids.size())
    if (asagi_grid* grid = grids[id].load(std::memory_order_acquire)) return grid;
  gridcache::compat::end_job(fmt::format("{} is not the handle of a grid", grid_id));
}

void asagi_fortran_close(int grid_id) {
  asagi_grid* grid = asagi_fortran_grid(grid_id);
  grids[static_cast<std::size_t>(grid_id)] = nullptr;
  delete grid;
}
