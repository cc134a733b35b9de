#include "grid/cache/cell_access.hpp"

#include <atomic>
#include <cassert>

#include "base/fail.hpp"
#include "numa/fork.hpp"
#include "numa/topology.hpp"

namespace gridcache::detail {
namespace {

/// The tables of many levels begin at different places in their pages, or they would evict each other from the
/// processor's cache.
constexpr std::size_t kTableShifts = 63, kTableShiftBytes = 64;
std::atomic<std::size_t> tables_made = 0;

}  // namespace

CellAccess::CellAccess(std::unique_ptr<SharedBlockState> shared, Recorder& recorder)
    : table_pages_{(kMaxThreads + 1) * sizeof(void*) + kTableShifts * kTableShiftBytes},
      table_{reinterpret_cast<ThreadState**>(table_pages_.data() + tables_made++ % kTableShifts * kTableShiftBytes)},
      dense_{recorder.placement().block.empty() ? shared->store->pages.data() : nullptr},
      strides_{strides_of(shared->layout.all_cells().count, shared->cell_bytes)},
      layout_{shared->layout},
      shared_{std::move(shared)},
      recorder_{recorder} {
  recorder.add_background(shared_->background_counters);
  assert(dense_ == nullptr || layout_.block_count() == 1);
}

ThreadState& CellAccess::enrol() const {
  if (!shared_) fail(ErrorKind::usage, "{}: the grid has been closed", recorder_.source());
  const ForkDelay delay;
  ensure_thread_slot();
  if (ThreadState* inherited = thread_if_enrolled()) return *inherited;  // from a thread that had this slot

  const auto state = std::make_shared<ThreadState>();
  state->counters.unbound_threads = recorder_.placement().numa != Numa::off && numa::thread_can_migrate() ? 1 : 0;
  if (dense_ == nullptr) state->blocks.emplace(*shared_, state->counters);
  const std::scoped_lock lock{enrolled_mutex_};
  enrolled_slots_.push_back(thread_slot);
  recorder_.add_thread(thread_slot, {state, &state->counters});  // which keeps the state alive
  table()[thread_slot] = state.get();
  return *state;
}

void CellAccess::reset_fast_paths() {
  for (const std::uint32_t slot : enrolled_slots_)
    if (ThreadState* state = table()[slot]) state->turns_longitudes = state->passes_missing = false;
}

void CellAccess::close() noexcept {
  const ForkDelay delay;
  const std::scoped_lock lock{enrolled_mutex_};
  shared_.reset();  // first, since another grid's cache may be taking blocks out of this one's indexes
  for (const std::uint32_t slot : enrolled_slots_)
    if (ThreadState* state = std::exchange(table()[slot], nullptr)) state->blocks.reset();
}

}  // namespace gridcache::detail
