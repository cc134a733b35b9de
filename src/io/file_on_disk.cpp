#include "io/file_on_disk.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/fail.hpp"
#include "base/index_box.hpp"
#include "numa/fork.hpp"

namespace gridcache::detail {

FileOnDisk::FileOnDisk(const std::filesystem::path& path)
    : name_{path.string()}, descriptor_{::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)} {
  if (!descriptor_) fail(ErrorKind::file, "{}: {}", name_, system_message());
  if (!is_regular_file(path)) fail(ErrorKind::file, "{}: not a regular file", name_);
  stamp_ = stamp();
  if (stamp_.bytes == 0) fail(ErrorKind::file, "{}: the file is empty", name_);
}

FileOnDisk::Stamp FileOnDisk::stamp() const {
  struct stat status {};
  if (fstat(descriptor_.get(), &status) != 0) fail(ErrorKind::file, "{}: {}", name_, system_message());
  return {status.st_ino, status.st_size, status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec};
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
  const std::lock_guard lock{mutex};
  const auto found = known.find(key);
  return found != known.end() ? found->second : known[key] = read_digest(part, parts);
}

std::uint64_t FileOnDisk::read_digest(std::int64_t part, std::int64_t parts) const {
  constexpr std::int64_t kPieceBytes = 1 << 18;
  const std::int64_t pieces = divide_up(bytes(), kPieceBytes);
  std::uint64_t joined = 0;
  std::string piece;
  for (std::int64_t n = part_begin(pieces, part, parts); n < part_begin(pieces, part + 1, parts); ++n) {
    const std::int64_t length = std::min(kPieceBytes, bytes() - n * kPieceBytes);
    piece.resize(static_cast<std::size_t>(length));
    for (std::int64_t done = 0; done < length;) {
      const ssize_t count = pread(descriptor_.get(), piece.data() + done, piece.size() - done, n * kPieceBytes + done);
      if (count <= 0) fail(ErrorKind::file, "{}: {}", name_, count < 0 ? system_message() : "the file was cut short");
      done += count;
    }
    piece += std::to_string(n);  // so that equal pieces do not cancel
    joined ^= std::hash<std::string>{}(piece);
  }
  return joined;
}

void FileOnDisk::require_unchanged() const {
  if (stamp() != stamp_) fail(ErrorKind::file, "{}: the file was changed while it was open", name_);
}

}  // namespace gridcache::detail
