#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <gridcache/grid.hpp>

namespace gridcache {

/// The processes that act together, so that a program is written once for a process alone and for an MPI job. This
/// class is the process alone; `mpi::collective` gives the ranks of a communicator.
///
/// Calls are collective, but for the first three, and for one thread at a time.
class GRIDCACHE_API Collective {
public:
  Collective() = default;
  Collective(const Collective&) = delete;
  Collective& operator=(const Collective&) = delete;
  virtual ~Collective();

  [[nodiscard]] virtual int rank() const { return 0; }
  [[nodiscard]] virtual int size() const { return 1; }
  /// Whether the calling thread is the one that initialised MPI.
  [[nodiscard]] virtual bool is_main_thread() const { return false; }
  /// This rank's number among those that share its memory.
  [[nodiscard]] virtual int rank_on_node() const { return 0; }

  /// Waits for all. After 10 s, it says on standard error that it waits for the others to `purpose`.
  virtual void meet(std::string_view /*purpose*/) const {}
  /// Runs `step`, which must not communicate, and waits for all. If it throws on any rank, all throw the same error.
  virtual void together(const std::function<void()>& step) const { step(); }
  /// Rank 0's text.
  [[nodiscard]] virtual std::string broadcast(std::string text) const { return text; }
  /// Rank 0 has a part for each rank.
  [[nodiscard]] virtual std::string scatter(std::vector<std::string> parts) const { return std::move(parts.front()); }
  /// All ranks' parts in order on rank 0, and none elsewhere.
  [[nodiscard]] virtual std::vector<std::string> gather(std::string part) const;
  /// All ranks' parts, one after another, on every rank.
  [[nodiscard]] virtual std::string concatenate(std::string part) const { return part; }
  /// Replaces each number by the least that any rank has in its place.
  virtual void minimize(std::span<std::int64_t> /*numbers*/) const {}
  /// The ranks that pass the same `color`, which is not negative.
  [[nodiscard]] virtual std::unique_ptr<Collective> split(int color) const;

  /// As `gridcache::describe`, from the files that rank 0 sees.
  [[nodiscard]] std::vector<GridDescription> describe(const GridSpec& spec) const;
  /// How `open` would hold such a grid just now. It reads and allocates nothing, so `domains` is not known yet.
  [[nodiscard]] virtual Placement plan(const GridDescription& description, const Options& options) const;
  /// `Grid::open` or `mpi::open`.
  [[nodiscard]] virtual Grid open(const GridSpec& spec) const { return Grid::open(spec); }
};

/// How many NUMA domains this process may run on. Not collective; thread-safe.
GRIDCACHE_API int process_domain_count();

}  // namespace gridcache
