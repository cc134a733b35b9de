#pragma once

#include <cstdint>
#include <filesystem>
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
  /// Throws if it has been cut short or written to.
  void require_unchanged() const;

private:
  struct Stamp {
    std::uint64_t inode = 0;
    std::int64_t bytes = 0;
    std::int64_t modified_ns = 0;
    bool operator==(const Stamp&) const = default;
  };

  [[nodiscard]] Stamp stamp() const;
  [[nodiscard]] std::uint64_t read_digest(std::int64_t part, std::int64_t parts) const;

  std::string name_;
  Descriptor descriptor_;
  Stamp stamp_;
};

}  // namespace gridcache::detail
