#include "numa/pages.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>

#include "base/fail.hpp"
#include "base/stopwatch.hpp"
#include "base/text.hpp"

namespace gridcache::detail {
namespace {

// Zeroing a huge page takes a tenth of this. Longer means that the kernel is compacting memory, or that a hypervisor
// is fetching it back, and opening would take many times longer to make lookups a fifth faster.
constexpr double kSlowHugePageSeconds = 1e-3;
// Hints of Linux 5.14 and 6.1 that older C libraries do not name. An older kernel refuses them, which does no harm.
constexpr int kPopulateWrite = 23;
constexpr int kCollapse = 25;

constexpr std::size_t round_up(std::size_t value, std::size_t unit) { return (value + unit - 1) / unit * unit; }

}  // namespace

Pages::Pages(std::size_t bytes, Descriptor object) : object_{std::move(object)} {
  if (bytes == 0) return;
  const std::size_t mapped = round_up(bytes, static_cast<std::size_t>(sysconf(_SC_PAGESIZE)));
  const auto refuse = [&] { fail(ErrorKind::memory, "cannot map {}: {}", format_bytes(bytes), system_message()); };
  void* reserved = mmap(nullptr, mapped + kHugePage, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (reserved == MAP_FAILED) refuse();
  const std::size_t lead = -reinterpret_cast<std::uintptr_t>(reserved) % kHugePage;
  std::byte* start = static_cast<std::byte*>(reserved) + lead;
  const int sharing = object_ ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS;
  if (mmap(start, mapped, PROT_READ | PROT_WRITE, sharing | MAP_FIXED, object_.get(), 0) == MAP_FAILED) {
    munmap(reserved, mapped + kHugePage);
    refuse();
  }
  if (lead > 0) munmap(reserved, lead);
  munmap(start + mapped, kHugePage - lead);
  memory_ = {start, bytes};
  if (bytes >= kHugePage) madvise(start, mapped, MADV_HUGEPAGE);  // a hint: small pages are only slower
}

Pages& Pages::operator=(Pages&& other) noexcept {
  std::swap(memory_, other.memory_);
  std::swap(object_, other.object_);
  std::swap(slow_huge_seconds_, other.slow_huge_seconds_);
  return *this;
}

Pages::~Pages() {
  if (!memory_.empty()) munmap(memory_.data(), memory_.size());
}

void Pages::allocate(std::size_t offset, std::size_t bytes, bool huge) const {
  std::byte* start = data() + offset;
  if (!object_) {
    if (huge) *static_cast<volatile std::byte*>(start) = std::byte{0};
    if (huge || bytes < kHugePage) return;
    madvise(start, bytes, MADV_NOHUGEPAGE);
    madvise(start, bytes, kPopulateWrite);
    madvise(start, bytes, MADV_HUGEPAGE);  // the kernel may still collapse them, in its own time
    return;
  }
  const auto reserve = [&](std::size_t length) {
    int code = EINTR;
    while (code == EINTR) code = posix_fallocate(object_.get(), static_cast<off_t>(offset), static_cast<off_t>(length));
    if (code != 0)
      fail(ErrorKind::memory, "/dev/shm has no room for {}: {}", format_bytes(size()), system_message(code));
  };
  if (huge) {  // shared memory gets huge pages only by collapsing, which needs one page present and zeroes the rest
    reserve(1);
    madvise(start, bytes, kCollapse);
  }
  reserve(bytes);
  if (!huge && bytes == kHugePage) madvise(start, bytes, kPopulateWrite);
}

void Pages::commit(std::span<std::byte> part) {
  auto offset = static_cast<std::size_t>(part.data() - data());
  for (const std::size_t end = offset + part.size(); offset < end;) {
    const std::size_t bytes = std::min(round_up(offset + 1, kHugePage), end) - offset;
    const bool whole = bytes == kHugePage, huge = whole && slow_huge_seconds_ == 0;
    const Stopwatch watch;
    allocate(std::exchange(offset, offset + bytes), bytes, huge);
    const double seconds = watch.seconds();
    if (huge && seconds > kSlowHugePageSeconds) slow_huge_seconds_ = seconds;
    // Each run of small pages wears the figure down, so that one slow moment does not decide for the whole store.
    if (whole && !huge) slow_huge_seconds_ = seconds < slow_huge_seconds_ ? 0.9 * slow_huge_seconds_ : 0;
  }
}

void Pages::finish_sharing() {
  // Mapping a huge page that is there already takes microseconds; making one now would stall every process.
  for (std::size_t offset = 0; object_ && offset + kHugePage <= size(); offset += kHugePage) {
    const Stopwatch watch;
    if (madvise(data() + offset, kHugePage, kCollapse) != 0 && errno == EINVAL) break;
    if (watch.seconds() > kSlowHugePageSeconds) break;
  }
  object_ = Descriptor{};
}

}  // namespace gridcache::detail
