#include "numa/pages.hpp"

#include <sys/mman.h>
#include <sys/shm.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "base/descriptor.hpp"
#include "base/fail.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"

namespace gridcache::detail {
namespace {

// Zeroing a huge page takes a tenth of this. Longer means that the kernel is compacting memory, or that a hypervisor
// is fetching it back, and opening would take many times longer to make lookups a fifth faster.
constexpr double kSlowHugePageSeconds = 1e-3;
// Hints of Linux 5.14 and 6.1 that older C libraries do not name. An older kernel refuses them.
constexpr int kPopulateWrite = 23;
constexpr int kCollapse = 25;

/// What the last huge page took, while small ones are faster; else 0.
std::atomic<double> slow_huge_seconds = 0;

constexpr std::size_t round_up(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit * unit; }

std::size_t page_bytes() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

[[noreturn]] void refuse(const char* doing, std::size_t bytes, int code = errno) {
  fail(ErrorKind::memory, "cannot {} {}: {}", doing, format_bytes(bytes), system_message(code));
}

/// Another thread may be writing there.
[[gnu::no_sanitize("thread")]] void populate(std::span<std::byte> part) {
  const std::size_t step = page_bytes(), lead = reinterpret_cast<std::uintptr_t>(part.data()) % step;
  std::byte* first = part.data() - lead;
  if (madvise(first, lead + part.size(), kPopulateWrite) == 0) return;
  for (std::size_t offset = 0; offset < lead + part.size(); offset += step)
    __atomic_fetch_or(reinterpret_cast<volatile unsigned char*>(first + offset), 0, __ATOMIC_RELAXED);
}

}  // namespace

std::size_t round_up_to_pages(std::size_t bytes) { return round_up(bytes, page_bytes()); }

Pages Pages::reserve(std::size_t bytes, std::size_t mapped_bytes) {
  const std::size_t mapped = round_up_to_pages(mapped_bytes);
  // Small mappings lie side by side, so that thousands share their page tables.
  const std::size_t slack = mapped >= kHugePage ? kHugePage : 0;
  void* reserved = mmap(nullptr, mapped + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (reserved == MAP_FAILED) refuse("map", bytes);
  const std::size_t lead = slack > 0 ? -reinterpret_cast<std::uintptr_t>(reserved) % slack : 0;
  Pages pages;
  pages.mapping_ = {static_cast<std::byte*>(reserved) + lead, mapped};
  pages.bytes_ = bytes;
  if (lead > 0) munmap(reserved, lead);
  if (slack > 0) munmap(pages.data() + mapped, slack - lead);
  return pages;
}

Pages::Pages(std::size_t bytes) : Pages{bytes > 0 ? reserve(bytes, bytes) : Pages{}} {
  if (bytes == 0) return;
  if (mmap(data(), mapping_.size(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != data())
    refuse("map", bytes);
  if (bytes >= kHugePage) madvise(data(), mapping_.size(), MADV_HUGEPAGE);  // a hint: small pages are only slower
}

void Pages::attach(int segment) {
  segment_ = segment;
  if (shmat(segment, data(), SHM_REMAP) != data()) refuse("share", bytes_);
}

Pages Pages::create_segment(std::size_t bytes, std::size_t segment_bytes, int marks) {
  Pages pages = reserve(bytes, segment_bytes);
  const int segment = shmget(IPC_PRIVATE, segment_bytes, 0600 | marks);
  if (segment < 0) refuse("share", bytes);
  // Linux lets others attach a removed segment, and frees it when the last has gone, even by a kill.
  struct Removal {
    int segment;
    ~Removal() { shmctl(segment, IPC_RMID, nullptr); }
  } const removal{segment};
  pages.attach(segment);
  if (bytes >= kHugePage) madvise(pages.data(), pages.mapping_.size(), MADV_HUGEPAGE);
  return pages;
}

Pages Pages::attach_segment(int segment, std::size_t bytes) {
  shmid_ds status{};
  if (shmctl(segment, IPC_STAT, &status) != 0) refuse("share", bytes);
  if (status.shm_perm.cuid != geteuid() || status.shm_segsz < bytes) refuse("share", bytes, EACCES);
  Pages pages = reserve(bytes, status.shm_segsz);
  pages.attach(segment);
  if (bytes >= kHugePage) madvise(pages.data(), pages.mapping_.size(), MADV_HUGEPAGE);
  return pages;
}

Pages& Pages::operator=(Pages&& other) noexcept {
  std::swap(mapping_, other.mapping_);
  std::swap(bytes_, other.bytes_);
  std::swap(segment_, other.segment_);
  return *this;
}

Pages::~Pages() {
  if (!mapping_.empty()) munmap(mapping_.data(), mapping_.size());
}

void Pages::allocate(std::span<std::byte> part, bool huge) const {
  if (huge) {
    populate(part.first(1));
    // Shared memory gets huge pages only by collapsing, which needs one page present and zeroes the rest.
    if (segment_ >= 0) madvise(part.data(), part.size(), kCollapse);
  }
  const bool avoids_huge = !huge && part.size() == kHugePage;
  if (avoids_huge) madvise(part.data(), part.size(), MADV_NOHUGEPAGE);
  populate(part);
  if (avoids_huge) madvise(part.data(), part.size(), MADV_HUGEPAGE);  // the kernel may collapse them in its own time
}

void Pages::commit(std::span<std::byte> part) const {
  auto offset = static_cast<std::size_t>(part.data() - data());
  for (const std::size_t end = offset + part.size(); offset < end;) {
    const std::size_t bytes = std::min(round_up(offset + 1, kHugePage), end) - offset;
    const double slow = slow_huge_seconds.load(std::memory_order_relaxed);
    const bool whole = bytes == kHugePage, huge = whole && slow == 0;
    const Stopwatch watch;
    allocate({data() + std::exchange(offset, offset + bytes), bytes}, huge);
    const double seconds = watch.seconds();
    if (huge && seconds > kSlowHugePageSeconds) slow_huge_seconds = seconds;
    // Each run of small pages wears the figure down, so that one slow moment does not decide for the whole store.
    if (whole && !huge) slow_huge_seconds = seconds < slow ? 0.9 * slow : 0;
  }
}

void Pages::finish_sharing() const {
  // Mapping a huge page that is there already takes microseconds; making one now would stall every process.
  for (std::size_t offset = 0; segment_ >= 0 && offset + kHugePage <= size(); offset += kHugePage) {
    const Stopwatch watch;
    if (madvise(data() + offset, kHugePage, kCollapse) != 0 && errno == EINVAL) break;
    if (watch.seconds() > kSlowHugePageSeconds) break;
  }
}

void Pages::make_read_only() const {
  if (mprotect(data(), round_up_to_pages(bytes_), PROT_READ) != 0) refuse("protect", bytes_);
}

}  // namespace gridcache::detail
