#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "grid/level.hpp"
#include "grid/store.hpp"

namespace gridcache::detail {

/// This process's place among the ranks that open a grid. Ranks are counted node by node.
struct Seat {
  int rank = 0;
  int ranks = 1;
  int first_on_node = 0;
  int ranks_on_node = 1;

  [[nodiscard]] bool one_node() const noexcept { return ranks_on_node == ranks; }
};

/// The ranks that open a grid together, as far as opening needs them; every call is collective over them.
/// This class is a process alone. With MPI, a subclass stands in, so that opening is written once.
class Team {
public:
  virtual ~Team() = default;

  [[nodiscard]] virtual Seat seat() const { return {}; }
  /// How many processes share the node's memory, in this team or not.
  [[nodiscard]] virtual int neighbours() const;

  /// Runs `step`, which must not communicate, and waits for all. If it throws anywhere, all throw the same error.
  virtual void together(const std::function<void()>& step) { step(); }
  virtual bool all(bool mine) { return mine; }
  /// Rank 0's text.
  virtual std::string share(const std::string& text) { return text; }

  /// Memory that the ranks of this node share.
  virtual Pages allocate_on_node(std::size_t bytes) { return Pages{bytes}; }
  virtual std::vector<DomainShare> gather_on_node(const std::vector<DomainShare>& mine) { return mine; }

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

/// Opens one file for a team.
std::shared_ptr<Level> open_level(Team& team, const LevelSpec& spec, const std::string& title);

/// What a report calls a level.
std::string title_of(const GridSpec& spec, std::size_t level);

}  // namespace gridcache::detail
