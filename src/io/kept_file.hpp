#pragma once

#include <atomic>
#include <functional>
#include <mutex>

#include <gridcache/error.hpp>
#include "io/cell_view.hpp"
#include "io/file_watch.hpp"

namespace gridcache::detail {

/// A file that lookups read long after it was opened. A process keeps only so many open: one that has not been read for
/// long is closed, and opened again when it is needed. Thread-safe.
class KeptFile {
public:
  /// `reopen` gives a reader like this one, from the file that `path` then names.
  KeptFile(SharedReader reader, std::filesystem::path path, std::function<SharedReader()> reopen);
  KeptFile(const KeptFile&) = delete;
  KeptFile& operator=(const KeptFile&) = delete;
  ~KeptFile();

  /// Calls `read(reader)`, and then throws if the file has changed. So one check serves many reads.
  void use(auto&& read) {
    const Lease lease{*this};
    if (has_chunks_) require_unchanged(lease.reader);  // HDF5's reads would wipe out the traces of a `touch`
    try {
      read(lease.reader);
    } catch (const Error&) {
      require_unchanged(lease.reader);
      throw;
    }
    require_unchanged(lease.reader);
  }

private:
  /// Keeps the file open while it lives.
  struct Lease {
    explicit Lease(KeptFile& kept) : file{kept}, reader{kept.acquire()} {}
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() { file.users_.fetch_sub(1, std::memory_order_release); }

    KeptFile& file;
    const CellReader& reader;
  };

  const CellReader& acquire();
  void require_unchanged(const CellReader& reader) { watch_.require_unchanged(*reader.file()); }
  /// Counts this among the open files, and closes others if those are too many.
  void list_as_open();
  bool try_close();

  const std::filesystem::path path_;
  const std::function<SharedReader()> reopen_;
  const bool has_chunks_;
  FileWatch watch_;
  std::mutex mutex_;
  SharedReader reader_;  ///< null while it is closed
  std::atomic<int> users_ = 0;
  bool was_used_lately_ = true;
};

}  // namespace gridcache::detail
