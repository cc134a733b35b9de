#include "cli/subcommands.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/fail.hpp"
#include "base/number_type.hpp"
#include "base/on_threads.hpp"
#include "base/text.hpp"
#include "cli/axis_order.hpp"
#include "cli/points/csv_output.hpp"
#include "cli/points/grid_points.hpp"
#include "cli/points/point_stream.hpp"
#include "cli/progress.hpp"
#include "config/option_table.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

constexpr std::size_t kPieceBytes = 1 << 20;
constexpr std::size_t kSmallestPieceBytes = 32 << 10;
constexpr std::size_t kLargestRoundBytes = 256 << 20;
constexpr std::size_t kReadsPerOpening = 16;

/// Of level 0.
bool is_inside(const Grid& grid, const std::vector<double>& point) {
  return std::ranges::equal(grid.axes(), point, &Axis::covers);
}

/// One thread's work: records in, CSV out. It keeps its buffers from piece to piece.
class Answerer {
public:
  Answerer(const Grid& grid, const PointFormat& format, bool with_status)
      : grid_{grid},
        format_{format},
        with_status_{with_status},
        coordinate_of_column_(format.columns.size(), -1),
        points_{format, grid.axes()} {
    for (int n = 0; const AxisColumn& each : format.axis_columns) coordinate_of_column_[each.column] = n++;
    for (const Field& field : grid.fields()) as_floats_.push_back(holds_floats(field) ? 1 : 0);
    numbers_.resize((grid.dimensions() + as_floats_.size() + 1) * kNumberBytes);
  }

  [[nodiscard]] std::string header() const {
    std::string text;
    for (const std::string& column : format_.columns) append_text(text, column), text += ',';
    for (const Field& field : grid_.fields()) append_text(text, field.name), text += ',';
    if (with_status_) text += "status,";
    text.back() = '\n';
    return text;
  }

  /// The output is valid until the next call.
  std::string_view answer(const TextPiece& piece) {
    parse_rows(piece.text, piece.first_line, format_, rows_);
    values_.resize(rows_.lines.size() * grid_.fields().size());
    status_.resize(rows_.lines.size());
    points_.assign(rows_);
    try {
      grid_.sample(points_.columns(), values_, status_);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::outside || error.kind() == ErrorKind::missing) blame_line(error.kind());
      throw;
    }
    output_.clear();
    for (std::size_t row = 0; row < rows_.lines.size(); ++row) print(row);
    return output_;
  }

private:
  /// Looking up row by row could inflate a chunk for each.
  void blame_line(ErrorKind kind) {
    const std::size_t fields = grid_.fields().size();
    std::size_t first = 0, end = rows_.lines.size();
    while (kind == ErrorKind::missing && end - first > 1) {
      const std::size_t count = (end - first) / 2;
      std::vector<double> points;
      for (std::size_t row = first; row < first + count; ++row)
        std::ranges::copy(points_.point(row), std::back_inserter(points));
      try {
        grid_.sample(points, std::span{values_}.first(count * fields));
        first += count;
      } catch (const Error&) {
        end = first + count;
      }
    }
    for (std::size_t row = first; row < end; ++row) try {
        const std::vector<double> point = points_.point(row);
        if (kind == ErrorKind::missing || !is_inside(grid_, point)) grid_.at(point, std::span{values_}.first(fields));
      } catch (const Error& error) {
        fail(error.kind(), "{}:{}: {}", format_.source, rows_.lines[row], error.what());
      }
  }

  void print(std::size_t row) {
    const std::size_t width = coordinate_of_column_.size(), fields = as_floats_.size();
    const double* point = &rows_.coordinates[row * format_.axis_columns.size()];
    char *const start = numbers_.data(), *end = start;
    const auto flush = [&] { output_.append(start, static_cast<std::size_t>(std::exchange(end, start) - start)); };
    for (std::size_t column = 0; column < width; ++column) {
      const std::string_view field = rows_.fields[row * width + column];
      if (const int d = coordinate_of_column_[column]; d >= 0) {
        end = format_.dialect.decimal_comma ? write_number(end, point[d]) : write_number(end, point[d], field);
      } else {
        flush();
        pass_through(field);
      }
      *end++ = ',';
    }
    for (std::size_t f = 0; f < fields; ++f) {
      const double value = values_[row * fields + f];
      end = std::abs(value) >= 0x1p53 ? write_large(end, row, f) : write_number(end, value, as_floats_[f] != 0);
      *end++ = ',';
    }
    constexpr std::array<std::string_view, 3> kStatusNames{"ok,", "outside,", "missing,"};
    if (with_status_) end = std::ranges::copy(kStatusNames[static_cast<std::size_t>(status_[row])], end).out;
    end[-1] = '\n';
    flush();
  }

  /// A double rounds a 64-bit integer, so where the value is that of a cell, the cell's own digits are written.
  char* write_large(char* output, std::size_t row, std::size_t f) const {
    const double value = values_[row * as_floats_.size() + f];
    const std::vector<double> point = points_.point(row);
    for (std::size_t n = grid_.levels(); n-- > 0;) {
      const Grid level = grid_.level(n);
      const Field& field = level.fields()[f];
      const bool is_whole =
          size_of(field.type) == 8 && !is_floating(field.type) && field.scale_factor == 1 && field.add_offset == 0;
      if (!is_whole || (n > 0 && !is_inside(level, point))) continue;
      std::vector<std::byte> cell(level.cell_bytes());
      level.raw_at(point, cell);
      const std::byte* number = &cell[field.offset_bytes];
      if (load_as<double>(field.type, number) != value) continue;
      return field.type == NumberType::int64 ? fmt::format_to(output, "{}", load<std::int64_t>(number))
                                             : fmt::format_to(output, "{}", load<std::uint64_t>(number));
    }
    return write_number(output, value, as_floats_[f] != 0);
  }

  void pass_through(std::string_view field) {
    std::string text = unquote(field);
    if (format_.dialect.decimal_comma && to_number(field, true)) std::ranges::replace(text, ',', '.');
    append_text(output_, text);
  }

  const Grid& grid_;
  const PointFormat& format_;
  bool with_status_;
  std::vector<int> coordinate_of_column_;  ///< its place among the format's `axis_columns`, or -1
  GridPoints points_;
  std::vector<std::uint8_t> as_floats_;
  std::vector<char> numbers_;  ///< those of a row, until they are appended in one go
  PointRows rows_;
  std::vector<double> values_;
  std::vector<Status> status_;
  std::string output_;
};

/// Answers a rank's part of each round on all its threads.
class Workers {
public:
  Workers(const Grid& grid, const PointFormat& format, bool with_status)
      : dialect_{format.dialect},
        answerers_(static_cast<std::size_t>(grid.placement().threads), {grid, format, with_status}) {}

  [[nodiscard]] std::size_t count() const { return answerers_.size(); }
  [[nodiscard]] std::string header() const { return answerers_.front().header(); }

  /// The output, in order.
  std::vector<std::string_view> answer(const TextPiece& part) {
    const auto pieces =
        split_records(part, std::clamp<std::size_t>(part.text.size() / kSmallestPieceBytes, 1, count()), dialect_);
    std::vector<std::string_view> outputs(pieces.size());
    on_threads(pieces.size(), [&](std::size_t n) { outputs[n] = answerers_[n].answer(pieces[n]); });
    return outputs;
  }

private:
  Dialect dialect_;
  std::vector<Answerer> answerers_;
};

/// The points of `--at` as rows, by position.
std::string rows_of(const std::vector<std::string>& points) {
  std::string text;
  for (const std::string& point : points) text += fmt::format("{}\n", fmt::join(numbers_of("--at", point), ","));
  return text;
}

PointFormat format_of(const std::vector<std::string>& points, const std::vector<Axis>& axes) {
  const std::size_t first_count = split(points.front(), ", ").size();
  PointFormat format{.source = "--at", .axis_columns = columns_by_count(first_count, axes)};
  for (const std::string& point : points) {
    const std::size_t count = split(point, ", ").size();
    if (columns_by_count(count, axes).empty())
      throw UsageError{
          fmt::format("--at {}: the grid needs {}, but the point has {}", point, needed_coordinates(axes), count)};
    if (count != first_count)
      throw UsageError{fmt::format("--at {}: all points must have as many coordinates as the first", point)};
  }
  for (const AxisColumn& each : format.axis_columns) format.columns.push_back(axes[each.axis].name);
  return format;
}

/// Whether reading each point's cells is clearly less work than loading a level of that size.
bool has_few_points(PointStream& stream, std::uint64_t bytes) {
  constexpr std::uint64_t kBytesLoadedPerRead = 32 << 10, kLoadedAtOnce = 4 << 20;
  const std::string_view text = stream.start();
  if (!stream.ended()) return false;
  const auto points = static_cast<std::uint64_t>(std::ranges::count(text, detect_newline(text)));
  return points <= kReadsPerOpening || bytes > kLoadedAtOnce + points * kBytesLoadedPerRead;
}

/// Whether the command line asks for an error along the axes that it does not name.
bool asks_for_errors(const SourceArguments& source) {
  if (!source.gives("outside")) return false;
  Options probe{.outside = Outside::nan};
  probe.set("outside", fmt::to_string(fmt::join(source.options.at("outside"), ",")));
  return probe.outside == Outside::error;
}

}  // namespace

void query(const Job& job, const SourceArguments& source, const QueryArguments& arguments) {
  if (!arguments.at.empty() && !arguments.points.empty())
    throw UsageError{"give either a file of points or --at, not both"};
  if (arguments.at.empty() && arguments.points.empty() && isatty(STDIN_FILENO) != 0 && !job.uses_mpi())
    throw UsageError{"no points: name a file, pipe them in, or use --at X,Y"};
  const std::string given = rows_of(arguments.at);
  GridSpec spec = resolve(job, source);

  std::optional<PointStream> stream;  // the leader's
  const std::string start = job.from_leader([&] {
    if (given.empty())
      stream.emplace(arguments.points.empty() ? "-" : arguments.points);
    else
      stream.emplace("--at", given);
    return std::string{stream->start()};
  });
  // A few points by position need neither a level's size nor the order of its axes, and asking takes as long as they
  // do.
  const bool describes = given.empty() || arguments.at.size() > kReadsPerOpening;
  const std::vector<GridDescription> described =
      describes ? job.ranks().describe(spec) : std::vector<GridDescription>{};
  const std::string doubt = given.empty() ? put_longitude_first(spec, described) : "";
  for (std::size_t n = 0; n < spec.levels.size(); ++n) {
    Options& options = spec.levels[n].options;
    // Rank 0's storage holds for all.
    if (stream && options.storage == Storage::automatic && with_environment(options).readers == 0 &&
        has_few_points(*stream, describes ? described[n].bytes() : 0))
      options.storage = Storage::direct;
    if (arguments.status && options.outside == Outside::error && !asks_for_errors(source))
      options.outside = Outside::nan;
  }
  Grid grid = job.ranks().open(spec);

  const std::string name = job.from_leader([&] { return stream->name(); });
  PointFormat format;
  job.together([&] {
    if (given.empty()) format = format_for(grid.description(), doubt, start, name, arguments.decimal);
    if (!grid.description().refusal.empty()) throw Error{ErrorKind::file, grid.description().refusal};
  });
  if (!given.empty()) format = format_of(arguments.at, grid.axes());

  Workers workers{grid, format, arguments.status};
  const auto ranks = static_cast<std::size_t>(job.size());
  std::string header = workers.header();  // held back, so that an early error leaves no output
  for (Progress progress{"query", job.leads() && !job.writes_to_terminal()};;) {
    TextPiece round;
    const bool done = job.from_leader([&] {
      round = stream->next(format, std::min(kPieceBytes * workers.count() * ranks, kLargestRoundBytes));
      progress.show(stream->fraction_done());
      return round.text.empty() ? "done" : "";
    }) == "done";
    if (done) break;

    std::vector<TextPiece> parts = split_records(round, ranks, format.dialect);
    parts.resize(ranks);
    std::vector<std::string> lines(ranks), texts(ranks);
    for (std::size_t rank = 1; rank < ranks; ++rank)
      std::tie(lines[rank], texts[rank]) = std::pair{std::to_string(parts[rank].first_line), parts[rank].text};
    const std::string line = job.ranks().scatter(std::move(lines)), text = job.ranks().scatter(std::move(texts));
    std::vector<std::string_view> outputs;
    job.together([&] { outputs = workers.answer(job.leads() ? parts.front() : TextPiece{text, std::stoul(line)}); });
    const auto others = job.ranks().gather(job.leads() ? "" : fmt::to_string(fmt::join(outputs, "")));
    job.on_leader([&] {
      if (!header.empty()) announce_guesses(format, grid.description());
      job.write(std::exchange(header, ""));
      for (const std::string_view output : outputs) job.write(output);
      for (const std::string& output : others) job.write(output);
    });
  }
  job.print(header);
  grid.close();
}

}  // namespace gridcache::cli
