#include "cli/points/point_stream.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "cli/points/grid_points.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

/// Where the first record that ends at or after `least` ends, or npos if none is complete.
std::size_t record_end(std::string_view text, std::size_t least, const Dialect& dialect) {
  const std::size_t newline = text.find(dialect.newline, least);
  if (newline == std::string_view::npos) return newline;
  if (text.substr(0, newline).find('"') == std::string_view::npos) return newline + 1;
  RecordCursor cursor{text, 0, dialect};
  Record record;
  while (text.size() - cursor.rest().size() <= least) cursor.next(record);
  const std::size_t end = text.size() - cursor.rest().size();
  return record.quote_is_open || text[end - 1] != dialect.newline ? std::string_view::npos : end;
}

std::size_t count_lines(std::string_view text, const Dialect& dialect) {
  constexpr std::size_t kPiece = 240;  // a count that fits a byte is many times faster
  std::size_t lines = 0;
  for (std::size_t first = 0; first < text.size(); first += kPiece) {
    std::uint8_t in_piece = 0;
    for (const char c : text.substr(first, kPiece)) in_piece += static_cast<std::uint8_t>(c == dialect.newline);
    lines += in_piece;
  }
  return lines;
}

}  // namespace

std::vector<TextPiece> split_records(const TextPiece& whole, std::size_t count, const Dialect& dialect) {
  std::vector<TextPiece> pieces;
  for (TextPiece rest = whole; !rest.text.empty(); --count) {
    const std::size_t end =
        count <= 1 ? std::string_view::npos : record_end(rest.text, (rest.text.size() - 1) / count, dialect);
    pieces.push_back({rest.text.substr(0, end), rest.first_line});
    rest.text.remove_prefix(pieces.back().text.size());
    if (!rest.text.empty()) rest.first_line += count_lines(pieces.back().text, dialect);
  }
  return pieces;
}

PointStream::PointStream(const std::string& path)
    : name_{path == "-" ? "standard input" : path},
      file_{path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)} {
  struct stat status{};
  if (!file_ || fstat(file_.get(), &status) != 0) fail(ErrorKind::file, "{}: {}", name_, system_message());
  file_bytes_ = static_cast<std::size_t>(status.st_size);
}

void PointStream::fill(std::size_t bytes) {
  std::size_t filled = buffer_.size();
  if (ended_ || filled >= bytes) return;
  buffer_.resize(bytes);
  while (!ended_ && filled < bytes) {
    const ssize_t count = read(file_.get(), &buffer_[filled], bytes - filled);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail(ErrorKind::file, "{}: {}", name_, system_message());
    ended_ = count == 0;
    filled += static_cast<std::size_t>(count);
    bytes_read_ += static_cast<std::size_t>(count);
  }
  buffer_.resize(filled);
}

std::string_view PointStream::start() {
  fill(kMaxRecordBytes + 1);
  const std::size_t last_newline = buffer_.find_last_of("\r\n");
  if (!ended_ && last_newline == std::string::npos)
    fail(ErrorKind::file, "{}:1: the line is longer than the limit of {}", name_, format_bytes(kMaxRecordBytes));
  return std::string_view{buffer_}.substr(0, ended_ ? buffer_.size() : last_newline + 1);
}

double PointStream::fraction_done() const {
  return file_bytes_ == 0
             ? -1
             : static_cast<double>(bytes_read_ - buffer_.size() + handed_out_) / static_cast<double>(file_bytes_);
}

TextPiece PointStream::next(const PointFormat& format, std::size_t bytes) {
  if (line_ == 0) std::tie(handed_out_, line_) = std::pair{format.data_offset, format.data_line};
  buffer_.erase(0, handed_out_);
  constexpr std::size_t kUsualRecord = 4096;
  std::size_t end = std::string::npos;
  for (const std::size_t beyond : {kUsualRecord, kMaxRecordBytes}) {
    fill(bytes + beyond);
    if (end = record_end(buffer_, bytes, format.dialect); end != std::string::npos) break;
  }
  if (end == std::string::npos && !ended_) {
    Record last;
    for (RecordCursor cursor{buffer_, line_, format.dialect}; cursor.next(last);) continue;
    fail(ErrorKind::file, "{}:{}: {} the limit of {} for a row", name_, last.line,
         last.quote_is_open ? "a quote is not closed within" : "the line is longer than",
         format_bytes(kMaxRecordBytes));
  }
  const TextPiece piece{std::string_view{buffer_}.substr(0, end), line_};
  handed_out_ = piece.text.size();
  line_ += count_lines(piece.text, format.dialect);
  return piece;
}

void for_each_point(PointStream& stream, const PointFormat& format, const std::vector<Axis>& axes,
                    const std::function<void(std::span<const double>)>& visit) {
  PointRows rows;
  GridPoints points{format, axes};
  std::vector<double> point(axes.size());
  for (TextPiece piece; !(piece = stream.next(format, kMaxRecordBytes)).text.empty();) {
    parse_rows(piece.text, piece.first_line, format, rows);
    points.assign(rows);
    for (std::size_t row = 0; row < rows.lines.size(); ++row) {
      points.copy_point(row, point.data());
      visit(point);
    }
  }
}

}  // namespace gridcache::cli
