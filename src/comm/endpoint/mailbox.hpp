#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace gridcache::detail {

/// What a receive matches a message by.
struct Envelope {
  int context = 0;  ///< 0 for all collective traffic, which two endpoints send and receive in one order
  int source = 0;   ///< among all endpoints that were created together
  int tag = 0;
  bool operator==(const Envelope&) const = default;
};

/// A queue in shared memory that any endpoint of the node writes to and one reads. Zeroed memory is an empty one.
struct Mailbox {
  static constexpr std::size_t kCells = 32;

  /// A message, or a piece of one. A short one shares a cache line with its header.
  struct alignas(64) Cell {
    static constexpr std::size_t kBytes = 8192;
    std::atomic<std::uint64_t> filled_for;  ///< its ticket plus one
    std::uint64_t message_bytes;
    Envelope envelope;
    alignas(32) std::array<std::byte, kBytes> bytes;
  };

  alignas(128) std::atomic<std::uint64_t> next_ticket;
  alignas(128) std::atomic<std::uint64_t> taken;
  alignas(128) std::array<Cell, kCells> cells;
};

}  // namespace gridcache::detail
