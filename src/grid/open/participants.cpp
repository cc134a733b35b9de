#include "grid/open/participants.hpp"

namespace gridcache::detail {

std::uint64_t StoreProvider::deliver(const Delivery& delivery) {
  for (const IndexBox& slab : delivery.slabs) load_box(*delivery.reader, slab, delivery.layout, delivery.store);
  return 0;
}

LevelEnding TransportProvider::arrange_end(const std::shared_ptr<const Recorder>& report) {
  return {.while_open = report ? report_at_end(report) : nullptr};
}

const Participants& alone() {
  // Never destroyed: grids may open during exit.
  static const auto* const process = new Participants{*new Collective, {}, *new StoreProvider, *new TransportProvider};
  return *process;
}

}  // namespace gridcache::detail
