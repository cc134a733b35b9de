#pragma once

#include <mutex>

#include "io/file_on_disk.hpp"

namespace gridcache::detail {

/// Tells a file that has changed from one that was only touched, as is done to keep it from being purged. Thread-safe.
///
/// A small file is compared whole. Of a larger one only samples are, so its times must also show that `touch` set them.
class FileWatch {
public:
  explicit FileWatch(const FileOnDisk& file);

  /// `file` may have been opened anew.
  void require_unchanged(const FileOnDisk& file);

private:
  std::mutex mutex_;
  FileOnDisk::Stamp accepted_;
  std::uint64_t digest_;
};

}  // namespace gridcache::detail
