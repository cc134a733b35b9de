#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "grid/lookup/level.hpp"
#include "grid/storage/store.hpp"

namespace gridcache::detail {

/// This process's place among the ranks that open a grid. The holders come first, node by node. All ranks are holders,
/// unless some are the clients of a service.
struct Seat {
  int rank = 0;
  int ranks = 1;
  int holders = 1;
  int first_on_node = 0;  ///< of the holders
  int holders_on_node = 1;
  int ranks_on_node = 1;

  [[nodiscard]] bool holds() const noexcept { return rank < holders; }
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

/// The ranks that open a grid together, as far as opening needs them; every call is collective over them.
/// This class is a process alone. With MPI, a subclass stands in, so that opening is written once.
class Team {
public:
  virtual ~Team() = default;

  [[nodiscard]] virtual Seat seat() const { return {}; }
  /// How many processes share the node's memory, in this team or not.
  [[nodiscard]] virtual int neighbours() const;
  /// Whether some threads of this rank may not call MPI.
  [[nodiscard]] virtual bool bars_threads() const { return false; }

  /// Runs `step`, which must not communicate, and waits for all. If it throws anywhere, all throw the same error.
  virtual void together(const std::function<void()>& step) { step(); }
  virtual bool all(bool mine) { return mine; }
  /// Rank 0's text.
  virtual std::string share(const std::string& text) { return text; }
  virtual std::vector<IndexBox> gather(const IndexBox& mine) { return {mine}; }
  /// Whether this rank's file, if it has one, has the bytes of rank 0's. Copies of a file are read whole for that.
  virtual bool matches_first(const FileOnDisk* /*file*/) { return true; }

  /// Memory that the ranks of this node share.
  virtual Pages allocate_on_node(std::size_t bytes) { return Pages{bytes}; }
  virtual std::vector<DomainShare> gather_on_node(const std::vector<DomainShare>& mine) { return mine; }
  /// Returns the bytes that were scattered to this rank.
  virtual std::uint64_t deliver(const Delivery& delivery);

  /// Decides `auto`, and throws if a named transport cannot work.
  virtual Transport choose_transport(Transport /*asked*/) { return Transport::file; }
  /// Offers this rank's share to the other nodes, and returns the way to theirs. `file` serves threads that MPI bars.
  virtual std::shared_ptr<const BlockSource> connect(Transport /*transport*/, const Partition& /*partition*/,
                                                     const std::shared_ptr<const Store>& /*store*/,
                                                     const std::shared_ptr<const BlockSource>& file) {
    return file;
  }
  /// Arranges what happens when the level is closed or the program ends.
  virtual void arrange_end(Level& level);
};

}  // namespace gridcache::detail
