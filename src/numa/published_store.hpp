#pragma once

#include <cstdint>
#include <string>

#include "numa/pages.hpp"

namespace gridcache::detail {

/// What the process that fills a published store tells those that come later.
struct StoreSummary {
  bool may_have_missing = true;
  int domains = 1;
};

/// Memory that the processes of one user and one job on a node find by a name, with no communicator. One fills it, and
/// it ends with its last user. An object is for one thread, and only for the time of an open.
class PublishedStore {
public:
  enum class Turn {
    filled,   ///< by another process
    to_fill,  ///< by this one, which must then call `finish`. If it fails or is killed, the next takes over
    stalled,  ///< the one that fills it has stopped
  };

  /// Finds the store or makes it, and waits for nobody. Throws an `Error` if the system gives no shared memory.
  /// `pages` receives it, and must outlive this.
  PublishedStore(const std::string& name, std::size_t bytes, Pages& pages);
  PublishedStore(const PublishedStore&) = delete;
  PublishedStore& operator=(const PublishedStore&) = delete;
  ~PublishedStore();

  [[nodiscard]] static bool exists(const std::string& name, std::size_t bytes);
  /// Of all that this job has published on this node.
  [[nodiscard]] static std::uint64_t bytes_of_job();

  [[nodiscard]] bool is_new() const noexcept { return is_new_; }
  /// Waits as long as another process makes progress with it.
  Turn await_turn();
  void note_progress();
  /// Whether any process has noted some.
  [[nodiscard]] bool was_begun() const;
  void finish(const StoreSummary& summary);
  /// Once it is filled.
  [[nodiscard]] StoreSummary summary() const;

  /// Lies in the segment, after the cells.
  struct Trailer;

private:
  Trailer* trailer_ = nullptr;
  bool is_new_ = false;
  bool fills_ = false;
};

}  // namespace gridcache::detail
