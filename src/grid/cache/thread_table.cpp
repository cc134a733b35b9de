#include "grid/cache/thread_table.hpp"

#include <pthread.h>

#include "base/fail.hpp"
#include "grid/report/tally.hpp"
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
    const std::lock_guard lock{mutex_};
    if (free_.empty() && issued_ == kMaxThreads)
      fail(ErrorKind::usage, "more than {} running threads have looked up", kMaxThreads);
    if (free_.empty()) free_.push_back(++issued_);
    if (pthread_setspecific(key_, this) != 0) throw std::bad_alloc{};
    thread_slot = free_.back();
    free_.pop_back();
  }

private:
  // A pthread key's destructor runs after those of thread_local objects, which may still look up.
  SlotPool() {
    if (pthread_key_create(&key_, release) != 0) throw std::bad_alloc{};
  }

  static void release(void* self) {
    auto& pool = *static_cast<SlotPool*>(self);
    const std::lock_guard lock{pool.mutex_};
    pool.free_.push_back(std::exchange(thread_slot, 0));
  }

  pthread_key_t key_{};
  std::mutex mutex_;
  std::vector<std::uint32_t> free_;
  std::uint32_t issued_ = 0;
};

}  // namespace

ThreadState& ThreadTable::enrol(BlockSupply* supply, bool placed) {
  if (thread_slot == 0) SlotPool::instance().assign();
  ThreadState*& entry = reinterpret_cast<ThreadState**>(slots_.data())[thread_slot];
  if (entry == nullptr) {
    auto state = std::make_unique<ThreadState>();
    state->counters.unbound_threads = placed && numa::thread_can_migrate() ? 1 : 0;
    if (supply != nullptr) state->blocks.emplace(*supply, state->counters);
    const std::lock_guard lock{mutex_};
    entry = states_.emplace_back(thread_slot, std::move(state)).second.get();
  }
  return *entry;
}

std::map<std::uint32_t, Counters> ThreadTable::counters() const {
  const std::lock_guard lock{mutex_};
  std::map<std::uint32_t, Counters> all;
  for (const auto& [slot, state] : states_) all.emplace(slot, snapshot(state->counters));
  return all;
}

void ThreadTable::drop_caches() {
  const std::lock_guard lock{mutex_};
  for (const auto& [slot, state] : states_) {
    reinterpret_cast<ThreadState**>(slots_.data())[slot] = nullptr;
    state->blocks.reset();
  }
}

}  // namespace gridcache::detail
