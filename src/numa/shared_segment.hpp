#pragma once

#include <cstdint>

#include "base/export.hpp"
#include "numa/pages.hpp"

namespace gridcache::detail {

/// Equal in the processes of a node that can attach each other's segments; -1 in one that may have none.
GRIDCACHE_PRIVATE_API int segment_namespace();

/// Collective over `job`, a `Communicator` or `Group` of which `node` is the part that can share memory with this
/// rank: `bytes` of it, still to be committed. It ends with its last user, and freeing it is local.
template <class Ranks>
Pages allocate_shared(const Ranks& job, const Ranks& node, std::size_t bytes) {
  const bool shares = node.size() > 1 && bytes > 0, creates = node.rank() == 0;
  Pages pages;
  job.together([&] {
    if (!shares || creates) pages = shares ? Pages::create_segment(bytes, bytes) : Pages{bytes};
  });
  const auto segment = static_cast<int>(-node.min(creates ? -std::int64_t{pages.segment()} : 1));
  job.together([&] {
    if (shares && !creates) pages = Pages::attach_segment(segment, bytes);
  });
  return pages;
}

}  // namespace gridcache::detail
