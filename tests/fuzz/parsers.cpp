#include "fuzz/parsers.hpp"

#include <sys/mman.h>

#include <cmath>
#include <map>

#include <gridcache/error.hpp>
#include "asagi/expect.h"
#include "base/descriptor.hpp"
#include "base/text.hpp"
#include "cli/points/csv_output.hpp"
#include "cli/points/point_stream.hpp"
#include "comm/scatter/scatter_table.hpp"
#include "config/option_table.hpp"
#include "config/yaml_catalog.hpp"
#include "io/netcdf/classic_header.hpp"

namespace gridcache::test {
namespace {

using namespace cli;
using namespace detail;

bool same(double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }

struct Points {
  std::vector<double> coordinates;
  std::vector<std::size_t> lines;
};

/// What `query` prints of a row must read back as the same.
void check_echo(const PointRows& rows, const PointFormat& format) {
  const std::size_t width = format.columns.size(), dimensions = format.axis_columns.size();
  for (std::size_t i = 0; i < rows.coordinates.size() && !format.dialect.decimal_comma; ++i) {
    std::array<char, kNumberBytes> echoed{}, shortest{};
    const std::string_view spelling = rows.fields[i / dimensions * width + format.axis_columns[i % dimensions].column];
    EXPECT(std::string_view(echoed.data(), write_number(echoed.data(), rows.coordinates[i], spelling)) ==
           std::string_view(shortest.data(), write_number(shortest.data(), rows.coordinates[i])));
  }
  for (const std::string_view field : rows.fields) {
    std::string written = "a,";
    append_text(written, unquote(field));
    RecordCursor cursor{written, 1, {}};
    Record record;
    EXPECT(cursor.next(record) && cursor.rest().empty() && record.fields.size() == 2 && !record.quote_is_open);
    EXPECT(unquote(record.fields[1]).ends_with(unquote(field)));
  }
}

Points read_points(std::string_view input, const std::vector<Axis>& axes, std::size_t piece_bytes,
                   std::size_t threads) {
  PointStream stream{"input", std::string{input}};
  const PointFormat format = detect_format(stream.start(), stream.name(), axes, Decimal::automatic);
  Points points;
  PointRows rows;
  for (TextPiece round; !(round = stream.next(format, piece_bytes)).text.empty();)
    for (const TextPiece& piece : split_records(round, threads, format.dialect)) {
      parse_rows(piece.text, piece.first_line, format, rows);
      check_echo(rows, format);
      points.coordinates.insert(points.coordinates.end(), rows.coordinates.begin(), rows.coordinates.end());
      points.lines.insert(points.lines.end(), rows.lines.begin(), rows.lines.end());
    }
  return points;
}

/// However the text is cut for threads and ranks, it has the same points.
void points(std::string_view input) {
  std::vector<Axis> axes{{.name = "lon", .size = 2, .longitude = true},
                         {.name = "lat", .size = 2},
                         {.name = "depth", .units = "km", .size = 2}};
  axes.resize(std::array{2, 2, 1, 3}[input.size() % 4]);
  const Points whole = read_points(input, axes, kMaxRecordBytes, 1);
  try {
    const Points cut = read_points(input, axes, 23, 3);
    EXPECT(std::ranges::equal(whole.coordinates, cut.coordinates, same) && whole.lines == cut.lines);
  } catch (const Error&) {
    EXPECT(!"only the pieces are refused");
  }
}

/// Rank 0 sends the others its tuning as text.
void check_tuning_travels(const Options& options) try {
  Options received;
  received.set_all(print_options(options, true));
  EXPECT(print_options(received, true) == print_options(options, true) && received.cache == options.cache);
} catch (const Error&) {
  EXPECT(!"options that were accepted are refused");
}

void options(std::string_view input) {
  Options parsed;
  parsed.set_all(input);
  check_tuning_travels(parsed);
}

void sizes(std::string_view input) {
  Options parsed;
  parsed.set("cache", input);
  check_tuning_travels(parsed);
}

void table(std::string_view input) {
  EXPECT(ScatterTable(input, "input").pick(4, 2, 100) != ScatterAlgorithm::automatic);
}

void yaml(std::string_view input) {
  for (const GridSpec& grid : parse_catalog(std::string{input}, "input.yaml")) {
    EXPECT(!grid.levels.empty());
    for (const LevelSpec& level : grid.levels) check_tuning_travels(level.options);
  }
}

void header(std::string_view input) {
  const Descriptor file{memfd_create("input", 0)};
  EXPECT(write(file.get(), input.data(), input.size()) == std::ssize(input));
  read_classic_header("/proc/self/fd/" + std::to_string(file.get()));
}

}  // namespace

bool exercise(std::string_view parser, std::string_view input) try {
  static const std::map<std::string_view, void (*)(std::string_view)> parsers{
      {"points", points}, {"options", options}, {"sizes", sizes}, {"table", table}, {"yaml", yaml}, {"header", header}};
  parsers.at(parser)(input);
  return true;
} catch (const Error& refusal) {
  EXPECT(*refusal.what() != '\0');
  return false;
}

}  // namespace gridcache::test
