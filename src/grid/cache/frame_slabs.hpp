#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "grid/cache/frame.hpp"
#include "numa/memory_claim.hpp"

namespace gridcache::detail {

/// The memory of one pool. It grows by slabs of frames, each on one NUMA domain, or on none in particular for -1. Not
/// thread-safe.
class FrameSlabs {
public:
  explicit FrameSlabs(std::size_t block_bytes) : block_bytes_{block_bytes} {}

  [[nodiscard]] std::span<Frame* const> all() const noexcept { return all_; }
  [[nodiscard]] std::int64_t count() const noexcept { return std::ssize(all_); }
  [[nodiscard]] std::int64_t unused_count() const noexcept { return unused_count_; }

  /// How many frames the next slab should have, of at most `most`.
  [[nodiscard]] std::int64_t next_slab_frames(std::int64_t most) const;
  /// False if memory has no room.
  bool add_slab(std::int64_t frames, int domain, Need need);
  /// Of that domain, or else of any. Null if there is none.
  Frame* take_unused(std::optional<int> domain);

  [[nodiscard]] std::span<Frame> last_slab() { return slabs_.back().frames; }
  void drop_last_slab();

private:
  struct Slab {
    Pages pages;
    std::vector<Frame> frames;
  };

  std::size_t block_bytes_;
  std::deque<Slab> slabs_;
  std::vector<Frame*> all_;
  std::map<int, std::vector<Frame*>> unused_;  ///< by domain
  std::int64_t unused_count_ = 0;
};

}  // namespace gridcache::detail
