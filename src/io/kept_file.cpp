#include "io/kept_file.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <deque>

#include "numa/background.hpp"
#include "numa/fork.hpp"

namespace gridcache::detail {
namespace {

/// Each takes two descriptors, and together they get a quarter of the process's. HDF5 spends memory on each too.
std::size_t most_open_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<std::size_t>(limit.rlim_cur / 8, 1, 1024);
}

struct OpenFiles {
  std::mutex mutex;
  std::deque<KeptFile*> oldest_first;
};

OpenFiles& open_files() {
  static auto* const files = new OpenFiles;  // never destroyed: static grids close their files at exit
  return *files;
}

}  // namespace

KeptFile::KeptFile(SharedReader reader, std::filesystem::path path, std::function<SharedReader()> reopen)
    : path_{std::move(path)},
      reopen_{std::move(reopen)},
      has_chunks_{product(reader->description().chunk) > 1},
      watch_{*reader->file()},
      reader_{std::move(reader)} {
  const ForkDelay delay;
  list_as_open();
}

KeptFile::~KeptFile() {
  const ForkDelay delay;
  const std::scoped_lock lock{open_files().mutex};
  std::erase(open_files().oldest_first, this);
}

const CellReader& KeptFile::acquire() {
  std::unique_lock lock{mutex_};
  was_used_lately_ = true;
  if (reader_) {
    ++users_;
    return *reader_;
  }
  background::require_caller();
  watch_.require_unchanged(FileOnDisk{path_});  // before netCDF reads it
  SharedReader reopened = reopen_();
  require_unchanged(*reopened);
  list_as_open();
  reader_ = std::move(reopened);
  ++users_;
  return *reader_;
}

void KeptFile::list_as_open() {
  const std::scoped_lock lock{open_files().mutex};
  std::deque<KeptFile*>& files = open_files().oldest_first;
  const std::size_t most = most_open_files();
  for (std::size_t tries = 2 * files.size(); files.size() >= most && tries > 0; --tries) {
    KeptFile* oldest = files.front();
    files.pop_front();
    if (!oldest->try_close()) files.push_back(oldest);
  }
  files.push_back(this);
}

bool KeptFile::try_close() {
  const std::unique_lock lock{mutex_, std::try_to_lock};
  if (!lock || users_.load(std::memory_order_acquire) > 0 || std::exchange(was_used_lately_, false)) return false;
  reader_.reset();
  return true;
}

}  // namespace gridcache::detail
