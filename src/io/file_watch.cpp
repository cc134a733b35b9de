#include "io/file_watch.hpp"

#include "base/fail.hpp"
#include "base/index_box.hpp"

namespace gridcache::detail {
namespace {

constexpr std::int64_t kLargestComparedWhole = 4 << 20;
constexpr std::int64_t kSamples = 64, kSampleBytes = 4 << 10;

std::uint64_t digest_of(const FileOnDisk& file) {
  if (file.bytes() <= kLargestComparedWhole) return file.digest_of(0, file.bytes());
  std::uint64_t joined = 0;
  for (std::int64_t n = 0; n < kSamples; ++n)
    joined ^= file.digest_of(part_begin(file.bytes() - kSampleBytes, n, kSamples - 1), kSampleBytes);
  return joined;
}

}  // namespace

FileWatch::FileWatch(const FileOnDisk& file) : accepted_{file.stamp()}, digest_{digest_of(file)} {
  file.require_unchanged();
}

void FileWatch::require_unchanged(const FileOnDisk& file) {
  const FileOnDisk::Stamp now = file.stamp();
  const std::scoped_lock lock{mutex_};
  if (now.is_same_version(accepted_)) return;
  if (now.inode != accepted_.inode)
    fail(ErrorKind::file, "{}: the file was replaced while it was closed, to stay within the limit of open files",
         file.name());
  // A write sets the time of modification alone.
  const bool was_touched = now.accessed_ns == now.modified_ns && now.accessed_ns != accepted_.accessed_ns;
  const bool can_be_same = now.bytes == accepted_.bytes && (was_touched || now.bytes <= kLargestComparedWhole);
  if (!can_be_same || digest_of(file) != digest_) file.refuse_change();
  accepted_ = now;
}

}  // namespace gridcache::detail
