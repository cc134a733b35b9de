#include <gridcache/scatter.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <numeric>

#include "base/fail.hpp"
#include "comm/endpoint/group.hpp"
#include "comm/scatter/scatter_table.hpp"
#include "numa/shared_segment.hpp"

namespace gridcache {
namespace detail {
namespace {

/// The ranks by node, with the root's node first and the root first on it.
std::vector<std::vector<int>> ranks_by_node(const Group& group, int root) {
  std::map<int, std::size_t> index_of;
  std::vector<std::vector<int>> nodes;
  for (int n = 0; n < group.size(); ++n) {
    const int rank = (root + n) % group.size();
    const auto [entry, is_new] = index_of.emplace(group.node_of(rank), nodes.size());
    if (is_new) nodes.emplace_back();
    nodes[entry->second].push_back(rank);
  }
  return nodes;
}

/// Every algorithm is a tree, listed so that each rank is followed by the ranks whose bytes pass through it.
class Tree {
public:
  /// `teams` have their leaders first, and the root leads the first team.
  Tree(const std::vector<std::vector<int>>& teams, bool binomial) {
    const auto parent_of = [&](std::size_t n) { return binomial ? n & (n - 1) : 0; };
    std::vector<std::size_t> starts;
    for (const std::vector<int>& team : teams) {
      starts.push_back(ranks.size());
      for (std::size_t n = 0; n < team.size(); ++n) {
        parents.push_back(n == 0 ? starts[parent_of(starts.size() - 1)] : starts.back() + parent_of(n));
        ranks.push_back(team[n]);
      }
    }
    ends.resize(ranks.size());
    for (std::size_t n = ranks.size(); n-- > 0;) {
      ends[n] = std::max(ends[n], n + 1);
      ends[parents[n]] = std::max(ends[parents[n]], ends[n]);
    }
  }

  std::vector<int> ranks;
  std::vector<std::size_t> parents;
  std::vector<std::size_t> ends;  ///< of the subtrees
};

/// One rank's part in a tree.
class Relay {
public:
  Relay() = default;
  /// `offsets` are of each rank's bytes in the source, and of its end.
  Relay(const Tree& tree, int rank, const std::vector<std::size_t>& offsets) {
    const auto own = static_cast<std::size_t>(std::ranges::find(tree.ranks, rank) - tree.ranks.begin());
    if (own == tree.ranks.size()) return;
    if (own > 0) parent_ = tree.ranks[tree.parents[own]];
    for (std::size_t n = own; n < tree.ends[own]; ++n) {
      const auto owner = static_cast<std::size_t>(tree.ranks[n]);
      const Run run{own == 0 ? offsets[owner] : received_bytes_, offsets[owner + 1] - offsets[owner]};
      received_bytes_ += run.bytes;
      if (n != own && tree.parents[n] == own) children_.push_back({.rank = tree.ranks[n]});
      if (n != own && run.bytes > 0) children_.back().add(run);
    }
    std::erase_if(children_, [](const Child& child) { return child.runs.empty(); });
    std::ranges::reverse(children_);  // other nodes and large subtrees first
  }

  /// Receives this rank's subtree, unless it is the root, and starts passing it on. Call `finish_sends` after it.
  void pass(const Group& group, std::span<const std::byte> source, std::span<std::byte> mine) {
    if (parent_ >= 0 && received_bytes_ > 0) {
      if (children_.empty()) return group.receive(mine, parent_);
      received_.resize(received_bytes_);
      group.receive(received_, parent_);
      source = received_;
      std::ranges::copy(source.first(mine.size()), mine.begin());
    }
    for (Child& child : children_) group.start_send(child.gather(source), child.rank);
  }

private:
  struct Run {
    std::size_t offset;
    std::size_t bytes;
  };
  struct Child {
    int rank = 0;
    std::vector<Run> runs;
    std::vector<std::byte> packed;

    void add(const Run& run) {
      if (!runs.empty() && runs.back().offset + runs.back().bytes == run.offset)
        runs.back().bytes += run.bytes;
      else
        runs.push_back(run);
    }
    std::span<const std::byte> gather(std::span<const std::byte> source) {
      if (runs.size() == 1) return source.subspan(runs[0].offset, runs[0].bytes);
      packed.clear();
      for (const Run& run : runs) packed.insert(packed.end(), &source[run.offset], &source[run.offset] + run.bytes);
      return packed;
    }
  };

  int parent_ = -1;
  std::size_t received_bytes_ = 0;
  std::vector<std::byte> received_;
  std::vector<Child> children_;
};

}  // namespace

class ScatterPlan {
public:
  ScatterPlan(Endpoint endpoint, const std::vector<std::size_t>& counts, int root, ScatterAlgorithm asked)
      : endpoint_{std::move(endpoint)}, root_{root}, algorithm_{asked} {
    const Group& group = endpoint_.group();
    const std::size_t digest =
        std::hash<std::string_view>{}({reinterpret_cast<const char*>(counts.data()), bytes_of(counts).size()});
    std::vector<std::size_t> offsets(counts.size() + 1);
    std::partial_sum(counts.begin(), counts.end(), offsets.begin() + 1);
    total_bytes_ = offsets.back();
    require_agreement(group, "the scatter",
                      fmt::format("root {}, {}, {} counts (checksum {:x}) of {} bytes", root, name_of(asked),
                                  counts.size(), digest, total_bytes_));
    std::vector<std::vector<int>> nodes;
    group.together([&] {
      group.require_rank(root);
      if (std::ssize(counts) != group.size())
        fail(ErrorKind::usage, "a scatter over {} ranks needs as many counts, not {}", group.size(), counts.size());
      nodes = ranks_by_node(group, root);
      const auto fullest = std::ranges::max(nodes, {}, [](const auto& node) { return node.size(); }).size();
      if (asked == ScatterAlgorithm::automatic && group.rank() == 0)
        algorithm_ = ScatterTable::load().pick(group.size(), static_cast<std::int64_t>(fullest),
                                               static_cast<std::int64_t>(total_bytes_ / counts.size()));
    });
    endpoint_.broadcast(std::span{&algorithm_, 1}, 0);

    own_offset_ = offsets[static_cast<std::size_t>(group.rank())];
    own_bytes_ = counts[static_cast<std::size_t>(group.rank())];
    beside_root_ = group.node_of(group.rank()) == group.node_of(root);
    private_ = Relay{tree_over(nodes), group.rank(), offsets};
    for (const int rank : std::exchange(nodes.front(), {root}))
      if (rank != root && counts[static_cast<std::size_t>(rank)] > 0) copiers_.push_back(rank);
    shared_ = Relay{tree_over(nodes), group.rank(), offsets};
  }

  [[nodiscard]] ScatterAlgorithm algorithm() const { return algorithm_; }

  void run(std::span<const std::byte> source, std::span<std::byte> mine, bool shared) {
    const Group& group = endpoint_.group();
    const bool is_root = group.rank() == root_, copies = is_root || (shared && beside_root_);
    if (mine.size() != own_bytes_ && !(is_root && mine.empty()))
      fail(ErrorKind::usage, "the scatter has {} bytes for this rank, not {}", own_bytes_, mine.size());
    if (copies && (shared ? source.size() < total_bytes_ : source.size() != total_bytes_))
      fail(ErrorKind::usage, "the scatter needs a source of {} bytes, not {}", total_bytes_, source.size());

    // The root tells its node that the buffer is ready, and hears from each rank when it may change it again.
    const std::span<const int> told = shared && is_root ? copiers_ : std::span<const int>{};
    const bool is_told = copies && !is_root && own_bytes_ > 0;
    for (const int rank : told) group.send({}, rank);
    if (is_told) group.receive({}, root_);
    (shared ? shared_ : private_).pass(group, source, mine);
    if (copies && !mine.empty() && mine.data() != &source[own_offset_])
      std::memcpy(mine.data(), &source[own_offset_], own_bytes_);
    group.finish_sends();
    if (is_told) group.send({}, root_);
    for (const int rank : told) group.receive({}, rank);
  }

private:
  [[nodiscard]] Tree tree_over(const std::vector<std::vector<int>>& nodes) const {
    const bool binomial =
        algorithm_ == ScatterAlgorithm::binomial || algorithm_ == ScatterAlgorithm::two_level_binomial;
    if (algorithm_ >= ScatterAlgorithm::two_level_direct) return {nodes, binomial};
    std::vector<int> ranks;
    for (const auto& node : nodes) ranks.insert(ranks.end(), node.begin(), node.end());
    std::ranges::sort(ranks, {}, [&](int rank) { return (rank - root_ + endpoint_.size()) % endpoint_.size(); });
    return {{ranks}, binomial};
  }

  Endpoint endpoint_;
  int root_;
  ScatterAlgorithm algorithm_;
  std::size_t total_bytes_ = 0;
  std::size_t own_offset_ = 0;
  std::size_t own_bytes_ = 0;
  bool beside_root_ = false;
  std::vector<int> copiers_;
  Relay private_;
  Relay shared_;  ///< without the ranks that copy from the root's node buffer
};

}  // namespace detail

NodeBuffer::NodeBuffer(const Endpoint& endpoint, std::size_t bytes) {
  const detail::Group& all = endpoint.group();
  const Endpoint on_node = endpoint.split(all.node_of(all.rank()), 0).value();
  const auto most = static_cast<std::size_t>(-on_node.group().min(-static_cast<std::int64_t>(bytes)));
  pages_ = std::make_shared<detail::Pages>(allocate_shared(all, on_node.group(), most));
  all.together([&] { pages_->commit({pages_->data(), on_node.rank() == 0 ? most : 0}); });
  pages_->finish_sharing();
}

std::span<std::byte> NodeBuffer::bytes() const noexcept { return {pages_->data(), pages_->size()}; }

Scatter::Scatter(const Endpoint& endpoint, const std::vector<std::size_t>& counts, int root, ScatterAlgorithm algorithm)
    : plan_{std::make_shared<detail::ScatterPlan>(endpoint, counts, root, algorithm)} {}

ScatterAlgorithm Scatter::algorithm() const noexcept { return plan_->algorithm(); }
void Scatter::run_bytes(std::span<const std::byte> source, std::span<std::byte> mine) {
  plan_->run(source, mine, false);
}
void Scatter::run_shared(const NodeBuffer& source, std::span<std::byte> mine) {
  plan_->run(source.bytes(), mine, true);
}

}  // namespace gridcache
