// System V segments need no /dev/shm, no descriptor and no server, and the kernel lists them with their creator.
#include "numa/published_store.hpp"

#include <pthread.h>
#include <sys/shm.h>

#include <atomic>
#include <cstring>
#include <vector>

#include "base/descriptor.hpp"
#include "base/fail.hpp"
#include "base/stopwatch.hpp"
#include "numa/memory_limit.hpp"
#include "numa/node_lock.hpp"

namespace gridcache::detail {

/// The name follows it.
struct PublishedStore::Trailer {
  std::atomic<std::size_t> name_bytes;  ///< set last
  pthread_mutex_t filling;              ///< robust, so that the death of its holder is noticed
  std::atomic<std::uint64_t> progress;
  std::atomic<bool> is_filled;
  StoreSummary summary;

  [[nodiscard]] char* name() { return reinterpret_cast<char*>(this + 1); }
};

namespace {

using Trailer = PublishedStore::Trailer;

constexpr int kMark = 0100;
constexpr double kPatienceSeconds = 10;
// A segment's size is all that a listing shows of it, so the bytes past its end, which cost nothing, hold two hashes.
constexpr std::size_t kJobHashes = 4096, kNameHashes = 61;

struct Listed {
  int segment;
  std::size_t bytes;
};

const std::string& job() {
  static const auto& name = *new std::string{job_control_group()};  // never destroyed: grids may open during exit
  return name;
}

std::size_t job_hash() { return std::hash<std::string>{}(job()) % kJobHashes; }

/// Another release may lay out the cells or the trailer otherwise.
std::string full_name(const std::string& name) { return fmt::format("{}\n{}\n{}", GRIDCACHE_VERSION, job(), name); }

std::size_t segment_bytes(const std::string& name, std::size_t bytes) {
  const std::size_t used = round_up_to_pages(bytes) + round_up_to_pages(sizeof(Trailer) + name.size());
  return used + std::hash<std::string>{}(name) % kNameHashes * kJobHashes + job_hash();
}

/// This user's stores that may be this job's.
std::vector<Listed> list_stores() {
  std::vector<Listed> stores;
  shm_info usage{};
  const int last = shmctl(0, SHM_INFO, reinterpret_cast<shmid_ds*>(&usage));
  const std::size_t own_job = job_hash();
  const uid_t user = geteuid();
  for (int index = 0; index <= last; ++index) {
    shmid_ds status{};
    const int segment = shmctl(index, SHM_STAT, &status);
    // Anyone can give a segment away, but nobody can change who created it.
    const bool is_private = segment >= 0 && status.shm_perm.cuid == user && status.shm_perm.uid == user &&
                            (status.shm_perm.mode & 0777) == (0600 | kMark);
    if (is_private && status.shm_segsz % kJobHashes == own_job) stores.push_back({segment, status.shm_segsz});
  }
  return stores;
}

Trailer& trailer_of(const Pages& pages) {
  return *reinterpret_cast<Trailer*>(pages.data() + round_up_to_pages(pages.size()));
}

/// Empty if there is none.
Pages find(const std::string& name, std::size_t bytes) {
  const std::size_t expected_bytes = segment_bytes(name, bytes);
  for (const Listed& listed : list_stores()) try {
      if (listed.bytes != expected_bytes) continue;
      Pages pages = Pages::attach_segment(listed.segment, bytes);
      Trailer& trailer = trailer_of(pages);
      if (trailer.name_bytes == name.size() && std::string_view{trailer.name(), name.size()} == name) return pages;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): its last user has just left
    }
  return {};
}

/// MPI and other programs need some too.
void require_spare_segments() {
  shm_info usage{};
  shminfo limits{};
  if (shmctl(0, SHM_INFO, reinterpret_cast<shmid_ds*>(&usage)) < 0 ||
      shmctl(0, IPC_INFO, reinterpret_cast<shmid_ds*>(&limits)) < 0 ||
      static_cast<std::uint64_t>(usage.used_ids) >= limits.shmmni / 2)
    fail(ErrorKind::memory, "half of the system's shared memory segments are in use");
}

void check(int code) {
  if (code != 0) fail(ErrorKind::memory, "cannot lock a shared store: {}", system_message(code));
}

void create_robust(pthread_mutex_t& mutex) {
  pthread_mutexattr_t kind;
  check(pthread_mutexattr_init(&kind));
  check(pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED));
  check(pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST));
  check(pthread_mutex_init(&mutex, &kind));
  pthread_mutexattr_destroy(&kind);
}

}  // namespace

PublishedStore::PublishedStore(const std::string& name, std::size_t bytes, Pages& pages) {
  const std::string sought = full_name(name);
  const NodeLock lock{NodeLock::Step::publish_store};
  pages = find(sought, bytes);
  is_new_ = pages.size() == 0;
  if (is_new_) {
    require_spare_segments();
    pages = Pages::create_segment(bytes, segment_bytes(sought, bytes), kMark);
  }
  trailer_ = &trailer_of(pages);
  if (!is_new_) return;
  create_robust(trailer_->filling);
  check(pthread_mutex_lock(&trailer_->filling));
  fills_ = true;
  sought.copy(trailer_->name(), sought.size());
  trailer_->name_bytes = sought.size();
}

PublishedStore::~PublishedStore() {
  if (fills_) pthread_mutex_unlock(&trailer_->filling);
}

bool PublishedStore::exists(const std::string& name, std::size_t bytes) {
  return find(full_name(name), bytes).size() > 0;
}

std::uint64_t PublishedStore::bytes_of_job() {
  std::uint64_t sum = 0;
  for (const Listed& listed : list_stores()) sum += listed.bytes;
  return sum;
}

PublishedStore::Turn PublishedStore::await_turn() {
  Stopwatch since_progress;
  for (std::uint64_t progress = trailer_->progress; !fills_ && !trailer_->is_filled;) {
    timespec until{};
    clock_gettime(CLOCK_REALTIME, &until);
    ++until.tv_sec;
    int code = pthread_mutex_timedlock(&trailer_->filling, &until);
    if (code == EOWNERDEAD) code = pthread_mutex_consistent(&trailer_->filling);
    if (code != ETIMEDOUT) check(code);
    fills_ = code == 0;
    if (const std::uint64_t now = trailer_->progress; std::exchange(progress, now) != now) since_progress = {};
    if (!fills_ && since_progress.seconds() > kPatienceSeconds) return Turn::stalled;
  }
  if (!trailer_->is_filled) return Turn::to_fill;
  if (std::exchange(fills_, false)) check(pthread_mutex_unlock(&trailer_->filling));
  return Turn::filled;
}

bool PublishedStore::was_begun() const { return trailer_->progress > 0; }

void PublishedStore::note_progress() { ++trailer_->progress; }

void PublishedStore::finish(const StoreSummary& summary) {
  trailer_->summary = summary;
  trailer_->is_filled = true;
  fills_ = false;
  check(pthread_mutex_unlock(&trailer_->filling));
}

StoreSummary PublishedStore::summary() const { return trailer_->summary; }

}  // namespace gridcache::detail
