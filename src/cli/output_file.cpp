#include "cli/output_file.hpp"

#include <fcntl.h>

#include <atomic>
#include <csignal>
#include <random>

#include "base/descriptor.hpp"
#include "base/fail.hpp"
#include "base/text.hpp"

namespace gridcache::cli {
namespace {

namespace fs = std::filesystem;
using namespace detail;

std::atomic<const char*> current_draft = nullptr;

void remove_draft_and_end(int number) {
  if (const char* draft = current_draft) unlink(draft);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

OutputFile::OutputFile(const fs::path& path, const SourceArguments& source, const GridSpec& spec,
                       const std::string& points)
    : path_{fs::weakly_canonical(fs::absolute(path))},
      draft_{path_.parent_path() / fmt::format(".gridcache-{:08x}.part", std::random_device{}())} {
  std::vector<fs::path> inputs{source.path, points};
  inputs.insert(inputs.end(), spec.levels.size(), {});
  std::ranges::transform(spec.levels, inputs.begin() + 2, &LevelSpec::file);
  for (const fs::path& input : inputs)
    if (std::error_code absent; fs::equivalent(input, path_, absent))
      fail(ErrorKind::file, "{}: the output would replace its input", path.string());
  if (fs::exists(path_) && !fs::is_regular_file(path_)) fail(ErrorKind::file, "{}: not a regular file", path.string());
  if (!Descriptor{open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)})
    fail(ErrorKind::file, "{}: {}", path.string(), system_message());
  current_draft = draft_.c_str();
  for (const int number : {SIGINT, SIGTERM, SIGHUP})
    if (std::signal(number, remove_draft_and_end) == SIG_IGN) std::signal(number, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);  // a limit on file sizes is then an error like any other
}

OutputFile::~OutputFile() {
  if (current_draft.exchange(nullptr) != nullptr) unlink(draft_.c_str());
}

void OutputFile::require_room(double bytes) const {
  const std::uintmax_t free = fs::space(draft_).available;
  if (bytes > static_cast<double>(free))
    fail(ErrorKind::file, "{}: it would take {}, but the disk has {} free", path_.string(),
         format_bytes(static_cast<std::uint64_t>(std::min(bytes, 0x1p63))), format_bytes(free));
}

void OutputFile::commit() {
  const Descriptor draft{open(draft_.c_str(), O_WRONLY | O_CLOEXEC)};
  if (!draft || fsync(draft.get()) != 0 || rename(draft_.c_str(), path_.c_str()) != 0)
    fail(ErrorKind::file, "{}: {}", path_.string(), system_message());
  current_draft = nullptr;
}

}  // namespace gridcache::cli
