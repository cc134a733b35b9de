#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>

#include "base/descriptor.hpp"

namespace gridcache::detail {

/// A regular file that is not empty, as it was when it was opened. Thread-safe.
class FileOnDisk {
public:
  explicit FileOnDisk(const std::filesystem::path& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::int64_t bytes() const { return stamp_.bytes; }
  /// Leads to this very file, even if another has taken its name.
  [[nodiscard]] std::string path_of_descriptor() const { return "/proc/self/fd/" + std::to_string(descriptor_.get()); }
  /// Equal on nodes that see this very file, and not a copy.
  [[nodiscard]] std::string identity() const;
  /// Reads one of `parts` parts, once in a process. Their digests, joined by exclusive or, do not depend on `parts`.
  [[nodiscard]] std::uint64_t digest(std::int64_t part, std::int64_t parts) const;
  /// Of these bytes, and of where they lie.
  [[nodiscard]] std::uint64_t digest_of(std::int64_t offset, std::int64_t bytes) const;
  /// False if the file ends first.
  [[nodiscard]] bool read(std::span<std::byte> bytes, std::int64_t offset) const;

  struct Stamp {
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::int64_t bytes = 0;
    std::int64_t accessed_ns = 0;
    std::int64_t modified_ns = 0;
    std::int64_t changed_ns = 0;  ///< which, unlike the others, no program can set

    [[nodiscard]] bool is_same_version(const Stamp& other) const {
      return inode == other.inode && bytes == other.bytes && modified_ns == other.modified_ns;
    }
  };
  /// As the file is now.
  [[nodiscard]] Stamp stamp() const;
  /// Throws if it has been cut short, written to or touched.
  void require_unchanged() const;
  /// Throws if another file has taken its name.
  void require_same_name() const;
  [[noreturn]] void refuse_change() const;
  /// False on a file system that has no `flock`.
  [[nodiscard]] bool can_be_locked() const;
  /// Names this version of the file on this node. A file's times advance in ticks, so for one that has just been
  /// written it waits for the next: a later version then has another name.
  [[nodiscard]] std::string settled_version() const;

private:
  [[nodiscard]] std::uint64_t read_digest(std::int64_t part, std::int64_t parts) const;

  std::string name_;
  Descriptor descriptor_;
  Stamp stamp_;
};

}  // namespace gridcache::detail
