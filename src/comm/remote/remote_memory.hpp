#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/export.hpp"
#include "comm/mpi/communicator.hpp"

namespace gridcache::detail {

/// Consecutive elements of another rank's memory.
struct RemoteRun {
  int rank = 0;
  std::int64_t first = 0;
  std::int64_t count = 0;
  std::byte* destination = nullptr;
};

/// The elements `first + index`, which arrive one after another.
struct RemoteList {
  int rank = 0;
  std::int64_t first = 0;
  std::span<const std::uint32_t> indices;
  std::byte* destination = nullptr;
};

/// Read-only arrays that the ranks offer each other. Reads are not collective, keep many requests in flight, and may
/// come from any thread that MPI allows; `reader` tells those that read at once apart, from 1 to 32,767.
class RemoteMemory {
public:
  virtual ~RemoteMemory() = default;

  virtual void read(std::span<const RemoteRun> runs, int reader) = 0;
  virtual void read(std::span<const RemoteList> lists, int reader) = 0;
  /// Collective, and needed before the destructor. Serves the others until all have called it.
  virtual void close() = 0;
};

/// Collective: reads by `MPI_Get`. Null on all ranks if MPI gives no window.
GRIDCACHE_PRIVATE_API std::unique_ptr<RemoteMemory> offer_window(Communicator comm, std::span<std::byte> mine,
                                                                 std::size_t element_bytes);

/// Collective: a service thread answers requests. Needs `MPI_THREAD_MULTIPLE`.
GRIDCACHE_PRIVATE_API std::unique_ptr<RemoteMemory> offer_messages(Communicator comm, std::span<const std::byte> mine,
                                                                   std::size_t element_bytes);

enum class WindowSupport {
  none,
  waits_for_target,  ///< a get completes only once its target enters MPI
  one_sided,
};

/// Collective over several nodes: tries gets between two of them. Takes up to 20 ms if it `times` them.
WindowSupport try_window(const Communicator& comm, bool times);

}  // namespace gridcache::detail
