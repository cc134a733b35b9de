#include "numa/background.hpp"

#include <pthread.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "numa/fork.hpp"
#include "numa/memory_claim.hpp"
#include "numa/topology.hpp"

namespace gridcache::detail::background {
namespace {

constexpr int kMostThreads = 8;
constexpr std::chrono::seconds kIdleTime{2};

thread_local bool is_background = false;

class Workers {
public:
  void post(const void* owner, std::function<void()> work) {
    const std::scoped_lock lock{mutex_};
    tasks_.push_back({owner, std::move(work)});
    if (cpus_.empty()) cpus_ = numa::spare_cpus();
    const int most = std::clamp(static_cast<int>(cpus_.size()) - 1, 1, kMostThreads);
    if (threads_ < most && threads_ < std::ssize(running_) + std::ssize(tasks_)) start_thread();
    has_task_.notify_one();
  }

  void cancel(const void* owner) {
    std::unique_lock lock{mutex_};
    std::erase_if(tasks_, [&](const Task& task) { return task.owner == owner; });
    task_ended_.wait(lock, [&] { return std::ranges::count(running_, owner) == 0; });
  }

private:
  struct Task {
    const void* owner;
    std::function<void()> work;
  };

  void start_thread() {
    // The program's signals are not for this thread, which inherits the mask.
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    try {
      running_.reserve(kMostThreads);
      std::thread{[this] { serve(); }}.detach();
      ++threads_;
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the callers then do the work themselves
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }

  void serve() {
    is_background = true;
    numa::bind_thread(cpus_);  // and not to the one core of the thread that started it
    const sched_param no_priority{};
    pthread_setschedparam(pthread_self(), SCHED_BATCH, &no_priority);  // waking does not push the caller off its core
    const Scratch::Reuse from_task_to_task;
    while (await_task()) run_next();
  }

  bool await_task() {
    std::unique_lock lock{mutex_};
    const bool has_task = has_task_.wait_for(lock, kIdleTime, [&] { return !tasks_.empty(); });
    if (!has_task) --threads_;
    return has_task;
  }

  void run_next() {
    const ForkDelay delay;
    std::unique_lock lock{mutex_};
    if (tasks_.empty()) return;
    const Task task = std::move(tasks_.front());
    tasks_.pop_front();
    running_.push_back(task.owner);
    lock.unlock();
    task.work();
    lock.lock();
    running_.erase(std::ranges::find(running_, task.owner));
    task_ended_.notify_all();
  }

  std::mutex mutex_;
  std::condition_variable has_task_, task_ended_;
  std::deque<Task> tasks_;
  std::vector<const void*> running_;
  std::vector<int> cpus_;
  int threads_ = 0;
};

/// Never destroyed, since its threads may outlive `main`. A child of fork has none of them, and starts afresh.
Workers& workers() {
  static auto* const instance = [] {
    pthread_atfork(nullptr, nullptr, [] { new (&workers()) Workers; });
    return new Workers;
  }();
  return *instance;
}

}  // namespace

void post(const void* owner, std::function<void()> task) { workers().post(owner, std::move(task)); }

void cancel(const void* owner) noexcept { workers().cancel(owner); }

bool is_this_thread() noexcept { return is_background; }

}  // namespace gridcache::detail::background
