#pragma once

#include "base/descriptor.hpp"

namespace gridcache::detail {

/// Keeps the threads and processes of a node from taking one step at once. It leaves no file, and a kill releases it.
/// Its holder may be stopped, or another user's, so the wait is bounded: the step must be safe, if less good, without.
class NodeLock {
public:
  enum class Step { claim_memory, publish_store };

  NodeLock() = default;
  explicit NodeLock(Step step);
  NodeLock(NodeLock&&) = default;
  NodeLock& operator=(NodeLock&&) = default;
  ~NodeLock();

private:
  Descriptor file_;
};

}  // namespace gridcache::detail
