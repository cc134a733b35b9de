// Taking memory so that the kernel never has to kill for it. All calls are thread-safe.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "numa/memory_limit.hpp"
#include "numa/node_lock.hpp"
#include "numa/pages.hpp"

namespace gridcache::detail {

/// Spans the time from reading how much memory is free to committing some of it. Where memory is tight, claimants on
/// a node take turns, so that none counts on what another is about to take.
class MemoryTurn {
public:
  MemoryTurn() = default;
  explicit MemoryTurn(std::uint64_t wanted_bytes);

  [[nodiscard]] const NodeMemory& memory() const noexcept { return memory_; }
  [[nodiscard]] bool is_tight() const noexcept { return is_tight_; }

private:
  NodeMemory memory_;
  bool is_tight_ = false;
  NodeLock lock_;
};

enum class Need {
  vital,     ///< it may take all but a few megabytes
  optional,  ///< it leaves some of the node for the simulation
};

/// Whether that many bytes can be had.
bool has_room(const NodeMemory& memory, std::uint64_t bytes, Need need);
/// Private pages, which are committed if memory is tight; or nothing. They lie on `domain`, unless that is -1.
std::optional<Pages> claim_pages(std::size_t bytes, Need need, int domain = -1);
/// The error for a chunk of `source`, or a buffer for one, that memory has no room for.
[[noreturn]] void refuse_chunk(std::string_view source, std::uint64_t bytes);

/// A buffer that grows, and is not zeroed. For one thread.
class Scratch {
public:
  /// While one lives, a large buffer that any thread is done with is kept for the next. Fresh pages cost a third as
  /// much as inflating into them.
  struct Reuse {
    Reuse();
    Reuse(const Reuse&) = delete;
    Reuse& operator=(const Reuse&) = delete;
    ~Reuse();
  };

  Scratch() = default;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  /// Null if memory has no room.
  std::byte* try_of(std::size_t bytes);
  /// The same, for a chunk of `source`; it throws instead.
  std::byte* of(std::size_t bytes, std::string_view source);

private:
  std::unique_ptr<std::byte[]> small_;
  Pages large_;
  std::span<std::byte> buffer_;
};

}  // namespace gridcache::detail
