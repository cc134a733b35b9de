#include "numa/pages.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdint>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace gridcache::detail {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;
constexpr int kCollapse = 25;  // MADV_COLLAPSE of Linux 6.1, which glibc 2.36 does not name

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
  return *this;
}

Pages::~Pages() {
  if (!memory_.empty()) munmap(memory_.data(), memory_.size());
}

void Pages::commit(std::span<std::byte> part) const {
  if (!object_ || part.empty()) return;
  const auto allocate = [&](std::size_t offset, std::size_t bytes) {
    int code = EINTR;
    while (code == EINTR) code = posix_fallocate(object_.get(), static_cast<off_t>(offset), static_cast<off_t>(bytes));
    if (code != 0)
      fail(ErrorKind::memory, "/dev/shm has no room for {}: {}", format_bytes(size()), system_message(code));
  };
  const auto begin = static_cast<std::size_t>(part.data() - data());
  const std::size_t end = begin + part.size();
  // Shared memory gets huge pages only by collapsing, which needs one page present and zeroes the rest.
  for (std::size_t huge = round_up(begin, kHugePage); huge + kHugePage <= end; huge += kHugePage) {
    allocate(huge, 1);
    if (madvise(data() + huge, kHugePage, kCollapse) != 0 && errno == EINVAL) break;
  }
  allocate(begin, part.size());
}

void Pages::finish_sharing() {
  if (object_ && size() >= kHugePage) madvise(data(), size() / kHugePage * kHugePage, kCollapse);
  object_ = Descriptor{};
}

}  // namespace gridcache::detail
