#include "grid/open/team.hpp"

#include "grid/report/ledger.hpp"
#include "numa/memory_limit.hpp"

namespace gridcache::detail {

int Team::neighbours() const { return launched_ranks_on_node(); }

std::uint64_t Team::deliver(const Delivery& delivery) {
  for (const IndexBox& slab : delivery.slabs) load_box(*delivery.reader, slab, delivery.layout, delivery.store);
  return 0;
}

void Team::arrange_end(Level& level) {
  if (level.options.report) level.while_open = report_at_end(level.ledger);
}

}  // namespace gridcache::detail
