#include "grid/cache/thread_slot.hpp"

#include <pthread.h>

#include <map>
#include <mutex>
#include <vector>

#include "base/fail.hpp"
#include "numa/fork.hpp"
#include "numa/topology.hpp"

namespace gridcache::detail {

[[gnu::tls_model("initial-exec")]] constinit thread_local std::uint32_t thread_slot = 0;

namespace {

class SlotPool {
public:
  static SlotPool& instance() {
    static auto* const pool = new SlotPool;  // never destroyed: threads may end during exit
    return *pool;
  }

  void assign() {
    const std::scoped_lock lock{mutex_};
    std::vector<std::uint32_t>& free = free_[numa::current_domain()];
    if (free.empty() && issued_ == kMaxThreads)
      fail(ErrorKind::usage, "more than {} running threads have looked up", kMaxThreads);
    if (free.empty()) free.push_back(++issued_);
    if (pthread_setspecific(key_, this) != 0) throw std::bad_alloc{};
    thread_slot = free.back();
    free.pop_back();
  }

private:
  // A pthread key's destructor runs after those of thread_local objects, which may still look up.
  SlotPool() {
    if (pthread_key_create(&key_, release) != 0) throw std::bad_alloc{};
  }

  static void release(void* self) {
    auto& pool = *static_cast<SlotPool*>(self);
    const ForkDelay delay;
    const std::scoped_lock lock{pool.mutex_};
    pool.free_[numa::current_domain()].push_back(std::exchange(thread_slot, 0));
  }

  pthread_key_t key_{};
  std::mutex mutex_;
  /// By NUMA domain, since a thread inherits the blocks that the last one with its slot was reading.
  std::map<int, std::vector<std::uint32_t>> free_;
  std::uint32_t issued_ = 0;
};

}  // namespace

void ensure_thread_slot() {
  if (thread_slot == 0) SlotPool::instance().assign();
}

}  // namespace gridcache::detail
