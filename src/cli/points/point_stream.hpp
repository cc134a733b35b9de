#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "cli/points/point_format.hpp"

namespace gridcache::cli {

/// Whole records, and the line on which they start.
struct TextPiece {
  std::string_view text;
  std::size_t first_line = 1;
};

/// At most `count` pieces of about equal size.
std::vector<TextPiece> split_records(const TextPiece& whole, std::size_t count, const Dialect& dialect);

/// A file of points, or standard input, read in bounded memory.
class PointStream {
public:
  /// `path` may be "-".
  explicit PointStream(const std::string& path);
  /// Points that are already in memory.
  PointStream(std::string name, std::string text) : name_{std::move(name)}, buffer_{std::move(text)}, ended_{true} {}

  [[nodiscard]] const std::string& name() const { return name_; }
  /// The whole lines at the start, by which the format is told. Call it first.
  std::string_view start();
  /// Whether that was all.
  [[nodiscard]] bool ended() const { return ended_; }
  [[nodiscard]] double fraction_done() const;

  /// About `bytes` of records, valid until the next call; no text at the end.
  TextPiece next(const PointFormat& format, std::size_t bytes);

private:
  void fill(std::size_t bytes);

  std::string name_;
  detail::Descriptor file_;
  std::string buffer_;
  bool ended_ = false;
  std::size_t file_bytes_ = 0;
  std::size_t bytes_read_ = 0;
  std::size_t handed_out_ = 0;  ///< of the buffer
  std::size_t line_ = 0;        ///< 0 until the header has been passed
};

/// Parses the whole stream on this thread.
void for_each_point(PointStream& stream, const PointFormat& format, const std::vector<Axis>& axes,
                    const std::function<void(std::span<const double>)>& visit);

}  // namespace gridcache::cli
