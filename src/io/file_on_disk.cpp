#include "io/file_on_disk.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

#include "base/fail.hpp"
#include "base/index_box.hpp"
#include "numa/fork.hpp"

namespace gridcache::detail {

constexpr std::int64_t kSecond = 1'000'000'000;

FileOnDisk::FileOnDisk(const std::filesystem::path& path)
    : name_{path.string()}, descriptor_{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)} {
  if (!descriptor_) fail(ErrorKind::file, "{}: {}", name_, system_message());
  if (!is_regular_file(path)) fail(ErrorKind::file, "{}: not a regular file", name_);
  // So that reading leaves the traces of a `touch` for `FileWatch`. Only the file's owner may ask for that.
  fcntl(descriptor_.get(), F_SETFL, O_NOATIME);
  stamp_ = stamp();
  if (stamp_.bytes == 0) fail(ErrorKind::file, "{}: the file is empty", name_);
}

FileOnDisk::Stamp FileOnDisk::stamp() const {
  struct stat status{};
  if (fstat(descriptor_.get(), &status) != 0) fail(ErrorKind::file, "{}: {}", name_, system_message());
  const auto nanoseconds = [](const timespec& time) { return time.tv_sec * kSecond + time.tv_nsec; };
  return {status.st_dev,
          status.st_ino,
          status.st_size,
          nanoseconds(status.st_atim),
          nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim)};
}

std::string FileOnDisk::identity() const {
  return fmt::format("{} {} {}", stamp_.inode, stamp_.bytes, stamp_.modified_ns);
}

std::uint64_t FileOnDisk::digest(std::int64_t part, std::int64_t parts) const {
  // Several grids often come from one file.
  static std::mutex mutex;
  static auto& known = *new std::map<std::string, std::uint64_t>;  // never destroyed: grids may open during exit
  const std::string key = fmt::format("{} {} {} {}", identity(), part, parts, name_);
  const ForkDelay delay;
  const std::scoped_lock lock{mutex};
  const auto found = known.find(key);
  return found != known.end() ? found->second : known[key] = read_digest(part, parts);
}

std::uint64_t FileOnDisk::read_digest(std::int64_t part, std::int64_t parts) const {
  constexpr std::int64_t kPieceBytes = 1 << 18;
  const std::int64_t pieces = divide_up(bytes(), kPieceBytes);
  std::uint64_t joined = 0;
  for (std::int64_t n = part_begin(pieces, part, parts); n < part_begin(pieces, part + 1, parts); ++n)
    joined ^= digest_of(n * kPieceBytes, std::min(kPieceBytes, bytes() - n * kPieceBytes));
  return joined;
}

std::uint64_t FileOnDisk::digest_of(std::int64_t offset, std::int64_t bytes) const {
  std::string piece = std::to_string(offset);  // so that equal pieces do not cancel
  piece.resize(piece.size() + static_cast<std::size_t>(bytes));
  if (!read(std::as_writable_bytes(std::span{piece}).last(static_cast<std::size_t>(bytes)), offset)) refuse_change();
  return std::hash<std::string>{}(piece);
}

bool FileOnDisk::read(std::span<std::byte> bytes, std::int64_t offset) const {
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor_.get(), bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail(ErrorKind::file, "{}: {}", name_, system_message());
    if (count == 0) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(count));
    offset += count;
  }
  return true;
}

void FileOnDisk::require_unchanged() const {
  if (!stamp().is_same_version(stamp_)) refuse_change();
}

void FileOnDisk::require_same_name() const {
  struct stat status{};
  if (stat(name_.c_str(), &status) != 0 || status.st_ino != stamp_.inode) refuse_change();
}

void FileOnDisk::refuse_change() const { fail(ErrorKind::file, "{}: the file was changed while it was open", name_); }

bool FileOnDisk::can_be_locked() const {
  if (flock(descriptor_.get(), LOCK_SH | LOCK_NB) != 0) return errno == EWOULDBLOCK;
  flock(descriptor_.get(), LOCK_UN);
  return true;
}

std::string FileOnDisk::settled_version() const {
  using std::chrono::nanoseconds;
  // Lustre counts whole seconds; local file systems follow the kernel's clock tick.
  const nanoseconds tick{stamp_.changed_ns % kSecond == 0 ? 2 * kSecond : kSecond / 90};
  const nanoseconds age = std::chrono::system_clock::now().time_since_epoch() - nanoseconds{stamp_.changed_ns};
  if (abs(age) < tick) std::this_thread::sleep_for(tick - age);
  return fmt::format("{} {} {}", stamp_.device, identity(), stamp_.changed_ns);
}

}  // namespace gridcache::detail
