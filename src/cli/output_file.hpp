#pragma once

#include <filesystem>

#include "cli/source.hpp"

namespace gridcache::cli {

/// A file that appears whole or not at all: it is written under another name, and then renamed. One at a time.
class OutputFile {
public:
  /// Throws if `path` is one of the inputs: the source, a file of `spec`, or `points`.
  OutputFile(const std::filesystem::path& path, const SourceArguments& source, const GridSpec& spec,
             const std::string& points = "");
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Removes the draft, as SIGINT and SIGTERM do.
  ~OutputFile();

  [[nodiscard]] const std::filesystem::path& draft() const { return draft_; }
  /// Throws unless the disk has that much room.
  void require_room(double bytes) const;
  void commit();

private:
  std::filesystem::path path_;
  std::filesystem::path draft_;
};

}  // namespace gridcache::cli
