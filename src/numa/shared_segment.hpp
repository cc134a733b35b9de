#pragma once

#include <string>

#include "base/descriptor.hpp"
#include "base/export.hpp"
#include "numa/pages.hpp"

namespace gridcache::detail {

/// An object in /dev/shm on its way to being mapped. No step throws before `map`, so that ranks stay in step.
class GRIDCACHE_PRIVATE_API SharedObject {
public:
  static std::string unique_name();
  void open(const std::string& name, bool creates);
  /// For the creator, once all have opened it.
  void unlink_and_size(const std::string& name, std::size_t bytes);
  /// Private pages, if it was never opened.
  Pages map(std::size_t bytes) &&;

private:
  Descriptor object_;
  int error_ = 0;
};

/// Collective over `job`, a `Communicator` or `Group` of which `node` is this node's part: `bytes` of memory that the
/// node's ranks share, still to be committed. It has no name by then, so it ends with its last user, and freeing it
/// is local.
template <class Ranks>
Pages allocate_shared(const Ranks& job, const Ranks& node, std::size_t bytes) {
  SharedObject object;
  if (node.size() > 1 && bytes > 0) {
    const bool creates = node.rank() == 0;
    const std::string name = node.broadcast(SharedObject::unique_name(), 0);
    node.barrier();  // all are here, so the name exists only for a moment
    if (creates) object.open(name, true);
    node.barrier();
    if (!creates) object.open(name, false);
    node.barrier();
    if (creates) object.unlink_and_size(name, bytes);
  }
  Pages pages;
  job.together([&] { pages = std::move(object).map(bytes); });
  return pages;
}

}  // namespace gridcache::detail
