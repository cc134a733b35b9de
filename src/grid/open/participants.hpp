// All that opening needs to know of the ranks. It is written once over these interfaces, whose base classes are those
// of a process alone; grid/distributed has the ones for MPI. Calls are collective unless they say otherwise.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include <gridcache/collective.hpp>
#include "base/export.hpp"
#include "grid/report/recorder.hpp"
#include "grid/storage/block_source.hpp"

namespace gridcache::detail {

/// This process's place among the ranks that open a grid. The owners of its cells come first, node by node. All ranks
/// are owners, unless some are the clients of a service. Rank 0 is the `Collective`'s rank 0.
struct RankLayout {
  int rank = 0;
  int ranks = 1;
  int owners = 1;
  int first_on_node = 0;  ///< of the owners
  int owners_on_node = 1;
  int ranks_on_node = 1;
  bool leads_node = true;  ///< the first of those ranks
  /// More than `ranks_on_node`, where ranks that share no memory count as nodes of their own.
  int processes_on_host = 1;

  [[nodiscard]] bool owns() const noexcept { return rank < owners; }
  [[nodiscard]] bool one_node() const noexcept { return ranks_on_node == ranks; }
};

/// Cells that only some ranks have, on their way into the stores.
struct Delivery {
  const CellReader* reader;     ///< null on a rank that has none
  std::vector<IndexBox> slabs;  ///< those that this rank has
  const BlockLayout& layout;
  const Store& store;
  bool replicated;  ///< whether every node needs all cells
};

/// Joins the ranks that share a store, and brings it the cells that its owners do not read themselves.
class GRIDCACHE_PRIVATE_API StoreProvider {
public:
  virtual ~StoreProvider() = default;

  /// From now on, a node is the ranks that can share memory, or else each rank alone.
  virtual RankLayout form_nodes(bool /*share_memory*/) { return {}; }
  /// From the rank that leads it.
  virtual std::string broadcast_on_node(std::string bytes) { return bytes; }
  virtual bool on_all_of_node(bool holds) { return holds; }
  virtual std::vector<DomainShare> gather_on_node(const std::vector<DomainShare>& mine) { return mine; }
  /// Returns the bytes that were scattered to this rank.
  virtual std::uint64_t deliver(const Delivery& delivery);
};

/// What happens when a level ends.
struct LevelEnding {
  std::function<void()> on_close;    ///< may be collective, so no destructor calls it
  std::shared_ptr<void> while_open;  ///< dropped on closing, or with the level
};

/// Connects the stores of different nodes.
class GRIDCACHE_PRIVATE_API TransportProvider {
public:
  virtual ~TransportProvider() = default;

  /// Whether some threads of this rank may not use a transport. Not collective.
  [[nodiscard]] virtual bool bars_threads() const { return false; }
  /// Decides `auto`, and throws if a named transport cannot work.
  virtual Transport choose(Transport /*asked*/) { return Transport::file; }
  /// Offers this rank's share to the other nodes, and returns the way to theirs. `file` serves the barred threads.
  virtual std::shared_ptr<const BlockSource> connect(Transport /*transport*/, const Partition& /*partition*/,
                                                     const std::shared_ptr<const Store>& /*store*/,
                                                     const std::shared_ptr<const BlockSource>& file) {
    return file;
  }
  /// Ends what `connect` began for the level that was opened last, and then prints `report` unless that is null.
  virtual LevelEnding arrange_end(const std::shared_ptr<const Recorder>& report);
};

struct Participants {
  const Collective& ranks;
  RankLayout layout;
  StoreProvider& stores;
  TransportProvider& transports;
};

/// This process alone. Not collective; threads may share the result.
const Participants& alone();

}  // namespace gridcache::detail
