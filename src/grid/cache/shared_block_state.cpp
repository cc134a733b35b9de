#include "grid/cache/shared_block_state.hpp"

#include "grid/report/live_counters.hpp"
#include "numa/background.hpp"
#include "numa/fork.hpp"

namespace gridcache::detail {

SharedBlockState::SharedBlockState(const BlockLayout& blocks, std::shared_ptr<const Store> node_store,
                                   const CacheBudget& budget, std::string source)
    : layout{blocks},
      cell_bytes{node_store->cell_bytes},
      store{std::move(node_store)},
      pool{layout, cell_bytes, budget, std::move(source)},
      payments{layout.block_count(), budget.blocks},
      share_at_hand{static_cast<double>(store->range.end - store->range.first) /
                        static_cast<double>(layout.all_cells().cells()) +
                    static_cast<double>(budget.blocks) / static_cast<double>(layout.block_count())} {}

SharedBlockState::~SharedBlockState() {
  const ForkDelay delay;
  background::cancel(this);
}

bool SharedBlockState::fetch_in_background(std::int64_t block, const BlockSource& source) {
  // Whatever goes wrong here goes wrong again for the lookup that needs the block, which is the one to say so.
  try {
    if (!source.stage(block)) return false;
  } catch (const Error&) {
    return false;
  }
  background::post(this, [this, block, &source] {
    Frame* frame = pool.claim_if_wanted(block);
    if (frame == nullptr) return;
    try {
      Counters counted;
      frame->commit();
      source.fetch(std::array{WantedBlock{block, frame->data}}, counted);
      const std::scoped_lock lock{counting_};
      increment(background_counters->file_loads, counted.file_loads);
      increment(background_counters->background_loads, counted.file_loads);
      increment(background_counters->file_bytes, counted.file_bytes);
    } catch (...) {
      return pool.finish({&frame, 1}, false);
    }
    pool.finish({&frame, 1}, true);
  });
  return true;
}

}  // namespace gridcache::detail
