#include "cli/points/point_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <tuple>

#include <gridcache/box.hpp>
#include "base/fail.hpp"
#include "base/text.hpp"
#include "cli/points/column_names.hpp"

namespace gridcache::cli {
namespace {

using namespace detail;

constexpr std::size_t kRecordsExamined = 2000;
constexpr std::size_t kTitleLines = 1000;

bool is_number(std::string_view field) { return to_number(field, false) || to_number(field, true); }
std::size_t count_numbers(const Record& record) {
  return static_cast<std::size_t>(std::ranges::count_if(record.fields, is_number));
}

/// Whether it is a row of data whose numbers are marked as absent.
bool lacks_values(const Record& record) {
  return std::ranges::any_of(record.fields, [](std::string_view field) { return spells_no_value(unquote(field)); });
}

/// Without the empty fields that spreadsheets add at the end.
std::size_t used_width(const Record& record) {
  std::size_t width = record.fields.size();
  while (width > 0 && unquote(record.fields[width - 1]).empty()) --width;
  return width;
}

std::vector<Record> first_records(std::string_view text, const Dialect& dialect) {
  std::vector<Record> records;
  RecordCursor cursor{text, 1, dialect};
  Record record;
  for (std::size_t rows = 0; rows < kRecordsExamined && cursor.next(record); rows += record.is_comment ? 0 : 1)
    if (!record.is_empty()) records.push_back(record);
  return records;
}

std::size_t axes_named(const std::vector<std::string>& names, const std::vector<Axis>& axes) {
  const std::vector<Heading> headings(names.begin(), names.end());
  std::size_t named = 0;
  for (std::size_t d = 0; d < axes.size(); ++d)
    named +=
        std::ranges::any_of(headings, [&](const Heading& heading) { return match_of(heading, axes, d) != Match::none; })
            ? 1
            : 0;
  return named;
}

/// Blanks split rows at their tabs too, but pass over an empty cell, and so shift the cells after it. Several tabs in a
/// row mean empty cells if that makes all rows equally long, or if taking them as one does not.
bool has_cells_between_tabs(std::string_view text, Dialect dialect) {
  const auto widths_under = [&](char delimiter) {
    dialect.delimiter = delimiter;
    std::vector<std::size_t> widths;
    for (const Record& record : first_records(text, dialect)) {
      if (record.is_comment) continue;
      const bool is_title = widths.empty() && record.text.find('\t') == std::string_view::npos &&
                            count_numbers(record) < record.fields.size();
      if (!is_title) widths.push_back(record.fields.size());
    }
    return widths.empty() ? std::ranges::minmax_result<std::size_t>{} : std::ranges::minmax(widths);
  };
  const auto tabs = widths_under('\t'), blanks = widths_under(' ');
  // Blanks that part the numbers within a cell give more fields than the tabs do, in every row.
  return tabs.min > 1 && blanks.min < tabs.max && (tabs.min == tabs.max || blanks.min != blanks.max);
}

/// The delimiter under which the most rows have enough numbers, and then the fewest fields are something else.
char detect_delimiter(std::string_view text, Dialect dialect, const std::vector<Axis>& axes) {
  const std::size_t least = least_coordinates(axes);
  std::tuple<std::size_t, std::size_t, std::ptrdiff_t> best{};
  char chosen = 0;
  for (const char delimiter : {'\t', ';', ',', '|', ' '}) {
    dialect.delimiter = delimiter;
    decltype(best) score{};
    for (const Record& record : first_records(text, dialect)) {
      if (record.is_comment) continue;
      const std::size_t numbers = count_numbers(record);
      const bool before_points = std::get<0>(score) == 0;
      std::get<0>(score) += numbers >= least ? 1 : 0;
      if (before_points && record.line <= kTitleLines)
        std::get<1>(score) += axes_named(each_text(record.fields, unquote), axes);
      // Too few numbers still count, so that the message speaks of the real columns.
      std::get<2>(score) +=
          2 * static_cast<std::ptrdiff_t>(std::min(numbers, axes.size() + 1)) - (numbers < used_width(record) ? 1 : 0);
    }
    if (chosen == 0 || score > best) std::tie(best, chosen) = std::pair{score, delimiter};
  }
  return chosen == ' ' && has_cells_between_tabs(text, dialect) ? '\t' : chosen;
}

/// Blanks part "depth (m)" too, but it is one heading.
std::vector<std::string> with_units_joined(const std::vector<std::string>& words) {
  std::vector<std::string> names;
  bool is_open = false;
  for (const std::string& word : words) {
    const bool continues = !names.empty() && (is_open || word.starts_with('(') || word.starts_with('['));
    continues ? void(names.back() += " " + word) : names.push_back(word);
    is_open =
        (is_open || word.find_first_of("([") != std::string::npos) && word.find_first_of(")]") == std::string::npos;
  }
  return names;
}

/// "m" of a cell "[m]" in a row of units; empty for a dash.
std::string units_in(std::string_view field) {
  const std::string cell = unquote(field);
  if (cell.starts_with('(') || cell.starts_with('[')) return Heading{cell}.units;
  return cell.find_first_not_of("-=+") == std::string::npos ? "" : cell;
}

/// 1,234 may be a thousand or about one.
bool could_group_thousands(std::string_view field) {
  const std::string text = unquote(field);
  const std::size_t digits = text.find_first_not_of("+-"), comma = text.find(',');
  return comma != std::string::npos && comma > digits && comma - digits <= 3 && text.size() - comma == 4 &&
         text[digits] != '0';
}

class FormatDetector {
public:
  FormatDetector(std::string_view start, const std::string& source, const std::vector<Axis>& axes)
      : start_{start}, axes_{axes} {
    format_.source = source;
    if (start.find('\0') != std::string_view::npos)
      fail(ErrorKind::file, "{}: this is not plain text; if it is UTF-16, save it as UTF-8 CSV", source);
    const std::string_view text = without_byte_order_mark(start);
    format_.data_offset = start.size() - text.size();
    format_.dialect.newline = detect_newline(text);
    format_.dialect.delimiter = detect_delimiter(text, format_.dialect, axes);
    records_ = first_records(text, format_.dialect);
  }

  PointFormat detect(Decimal decimal) && {
    find_header();
    skip_to_data();
    choose_columns();
    format_.dialect.decimal_comma = decimal == Decimal::automatic ? detect_decimal_comma() : decimal == Decimal::comma;
    return std::move(format_);
  }

private:
  [[nodiscard]] std::string where(const Record& record) const {
    return fmt::format("{}:{}", format_.source, record.line);
  }
  [[nodiscard]] bool is_point(const Record& record) const {
    return !record.is_comment && count_numbers(record) >= least_coordinates(axes_);
  }

  /// A commented header, as NumPy and GMT write it, may have its own delimiter.
  [[nodiscard]] std::vector<std::string> names_in(const Record& record) const {
    std::vector<std::string> names;
    Record bare = record;
    const std::string_view text = record.text.substr(comment_marker(record.text));
    if (record.is_comment) RecordCursor{text, 0, format_.dialect}.next(bare);
    names.reserve(used_width(bare));
    for (std::size_t column = 0; column < used_width(bare); ++column)
      names.emplace_back(trim(unquote(bare.fields[column])));
    const bool by_blanks = format_.dialect.delimiter == ' ' || (record.is_comment && names.size() == 1);
    if (record.is_comment && names.size() == 1) names = split(text, " \t,;");
    if (record.is_comment && !names.empty() && names.front().ends_with(':')) names.erase(names.begin());  // "Columns:"
    return by_blanks ? with_units_joined(names) : names;
  }

  /// The header is the row above the points that names the most axes, and of those the last; above it are titles.
  void find_header() {
    const auto all_numbers = [](const Record& record) {
      return !record.is_comment && count_numbers(record) == used_width(record);
    };
    const auto first_point = std::ranges::find_if(records_, [&](const Record& record) { return is_point(record); });
    const std::size_t width = first_point == records_.end() ? 0 : used_width(*first_point);
    std::size_t most_named = 0;
    for (auto record = records_.begin(); record != records_.end() && !(is_point(*record) && all_numbers(*record));
         ++record) {
      const auto names = names_in(*record);
      const std::size_t named = axes_named(names, axes_);
      const bool plausible =
          record < first_point &&
          (record->is_comment
               ? named > 0 && (names.size() == width ||
                               (named == names.size() && named >= least_coordinates(axes_) && named < width))
               : count_numbers(*record) == 0 &&
                     (named > 0 || (names.size() >= std::min(width, axes_.size() + 1) && !lacks_values(*record) &&
                                    !(most_named == 0 && header_ != nullptr && gives_units(*record)))));
      // A title can hold numbers and so pass for a point; a row below it that names all axes settles that.
      const bool certain = !record->is_comment && named >= least_coordinates(axes_) && !is_point(*record) &&
                           record - records_.begin() < 20;
      if (!(plausible || certain) || named < most_named || (header_ != nullptr && record->text == header_->text))
        continue;
      most_named = named;
      header_ = &*record;
      format_.columns = names;
      while (record->is_comment && format_.columns.size() < width)
        format_.columns.push_back(fmt::format("column{}", format_.columns.size() + 1));
    }
  }

  /// The units of each column, if the row gives those of some coordinate; else none.
  [[nodiscard]] std::vector<std::string> units_in_row(const Record& record) const {
    Record bare = record;
    if (record.is_comment) RecordCursor{record.text.substr(comment_marker(record.text)), 0, format_.dialect}.next(bare);
    if (count_numbers(bare) > 0 || lacks_values(bare) ||
        (record.is_comment && bare.fields.size() != format_.columns.size()))
      return {};
    const bool are_named = axes_named(format_.columns, axes_) > 0;
    for (std::size_t column = 0; column < std::min(bare.fields.size(), format_.columns.size()); ++column) {
      const std::string cell = unquote(bare.fields[column]);
      const bool is_units = !cell.empty() && (spells_units(cell) || std::ranges::count(axes_, cell, &Axis::units) > 0);
      if (is_units && (!are_named || axes_named({format_.columns[column]}, axes_) > 0))
        return each_text(bare.fields, units_in);
    }
    return {};
  }

  /// A row of units, or a line under the header.
  [[nodiscard]] bool gives_units(const Record& record) const {
    const bool is_rule = record.text.find_first_not_of("-=+|,; \t") == std::string_view::npos &&
                         record.text.find("--") != std::string_view::npos;
    return is_rule || !units_in_row(record).empty();
  }

  /// Skips titles and a row of units, but nothing that could be a mistyped point.
  void skip_to_data() {
    const auto is_title = [&](const Record& record) {
      if (header_ != nullptr) return &record == header_ + 1 && gives_units(record);
      const auto point = std::ranges::find_if(records_, [&](const Record& other) { return is_point(other); });
      const bool starts_with_digit = record.text.find_first_of("0123456789") == record.text.find_first_not_of("+-.\" ");
      return point != records_.end() && &record < &*point && !starts_with_digit && !lacks_values(record) &&
             (count_numbers(record) == 0 || used_width(record) != used_width(*point));
    };
    data_ = records_;
    if (header_ != nullptr) {
      format_.header = header_->text;
      pass(static_cast<std::size_t>(header_ - records_.data()) + 1);
      if (!data_.empty()) units_ = units_in_row(data_.front());
    }
    while (!data_.empty() && (data_.front().is_comment ? header_ == nullptr : is_title(data_.front()))) pass(1);
  }

  void pass(std::size_t records) {
    const Record& last = data_[records - 1];
    const auto end = static_cast<std::size_t>(last.text.data() - start_.data()) + last.text.size();
    format_.data_offset = std::min(start_.find(format_.dialect.newline, end), start_.size() - 1) + 1;
    format_.data_line =
        last.line + static_cast<std::size_t>(std::ranges::count(last.text, format_.dialect.newline)) + 1;
    data_ = data_.subspan(records);
  }

  void choose_columns() {
    const auto first = std::ranges::find(data_, false, &Record::is_comment);
    std::size_t width = format_.columns.size();
    if (header_ == nullptr) width = first == data_.end() ? axes_.size() : used_width(*first);
    // A column is text if no row has a number there, so that a mistyped coordinate is not passed over.
    std::vector<bool> numeric(width,
                              first == data_.end() || width == axes_.size() || width == least_coordinates(axes_));
    for (const Record& record : data_)
      for (std::size_t column = 0; !record.is_comment && column < std::min(width, record.fields.size()); ++column)
        if (is_number(record.fields[column])) numeric[column] = true;
    const std::string place =
        header_ != nullptr ? where(*header_) : (first == data_.end() ? format_.source : where(*first));
    format_.axis_columns = match_columns({format_.columns, units_, numeric}, axes_, place);
    if (header_ != nullptr) return;
    for (std::size_t column = 0; column < width; ++column)
      format_.columns.push_back(fmt::format("column{}", column + 1));
    for (const AxisColumn& each : format_.axis_columns) format_.columns[each.column] = axes_[each.axis].name;
  }

  [[nodiscard]] bool detect_decimal_comma() const {
    const bool semicolons = format_.dialect.delimiter == ';';
    std::string doubt;
    for (const Record& record : data_)
      for (const AxisColumn& each : format_.axis_columns) {
        const std::size_t column = each.column;
        if (record.is_comment || column >= record.fields.size() || !is_number(record.fields[column])) continue;
        const std::string_view field = record.fields[column];
        if (field.find('.') != std::string_view::npos) return false;
        if (field.find(',') == std::string_view::npos) continue;
        if (semicolons || !could_group_thousands(field)) return true;
        if (doubt.empty()) doubt = fmt::format("{}: {}", where(record), field);
      }
    if (!doubt.empty())
      fail(ErrorKind::file, "{} is ambiguous: pass --decimal comma, or remove the thousands separators", doubt);
    return semicolons;
  }

  std::string_view start_;
  const std::vector<Axis>& axes_;
  std::vector<Record> records_;
  std::span<const Record> data_;
  const Record* header_ = nullptr;
  std::vector<std::string> units_;
  PointFormat format_;
};

[[noreturn]] void refuse_row(const Record& record, const PointFormat& format) {
  const auto refuse = [&](const std::string& cause) {
    fail(ErrorKind::file, "{}:{}: {}", format.source, record.line, cause);
  };
  if (record.quote_is_open) refuse("a quote is never closed");
  const std::size_t width = used_width(record);
  if (width > format.columns.size())
    refuse(fmt::format(
        "{} fields, but the file has {} columns{}", width, format.columns.size(),
        format.dialect.delimiter == ',' ? "; numbers with decimal commas need another delimiter, such as ';'" : ""));
  for (const AxisColumn& each : format.axis_columns) {
    const std::size_t column = each.column;
    const std::string& name = format.columns[column];
    if (column >= width || unquote(record.fields[column]).empty())
      refuse(fmt::format("the coordinate '{}' is missing; each point needs {}", name, format.axis_columns.size()));
    const std::string_view field = record.fields[column];
    if (to_number(field, format.dialect.decimal_comma)) continue;
    const bool other_mark = is_number(field);
    refuse(fmt::format(
        "'{}' in column '{}' is not a number{}", field.substr(0, 80), name,
        other_mark ? fmt::format(" with a decimal {}, as the others are; remove thousands separators, or set --decimal",
                                 format.dialect.decimal_comma ? "comma" : "point")
                   : ""));
  }
  throw std::logic_error{"a refused row has no fault"};
}

}  // namespace

std::string PointFormat::describe(const AxisColumn& column, const std::vector<Axis>& axes) const {
  return fmt::format(
      "column {}{} as {}{}", column.column + 1, header.empty() ? "" : " ('" + columns[column.column] + "')",
      axes[column.axis].name,
      column.units.empty()
          ? ""
          : (column.declares_units ? ", which has no units, so in " : ", converted from ") + column.units);
}

PointFormat detect_format(std::string_view start, const std::string& source, const std::vector<Axis>& axes,
                          Decimal decimal) {
  return FormatDetector{start, source, axes}.detect(decimal);
}

void parse_rows(std::string_view text, std::size_t first_line, const PointFormat& format, PointRows& rows) {
  rows.coordinates.clear();
  rows.lines.clear();
  rows.fields.clear();
  const std::size_t width = format.columns.size(), dimensions = format.axis_columns.size();
  RecordCursor cursor{text, first_line, format.dialect};
  std::array<double, kMaxDimensions> numbers{};
  std::array<std::string_view, kMaxDimensions> spellings;
  for (Record record;;) {
    while (width == dimensions && cursor.next_numbers(width, numbers.data(), spellings.data())) {
      rows.lines.push_back(cursor.line() - 1);
      for (std::size_t n = 0; n < width; ++n) {
        rows.coordinates.push_back(numbers[format.axis_columns[n].column]);
        rows.fields.push_back(spellings[n]);
      }
    }
    if (!cursor.next(record)) return;
    bool sound = !record.quote_is_open && (record.fields.size() <= width || used_width(record) <= width);
    for (const AxisColumn& each : format.axis_columns) {
      const std::size_t column = each.column;
      double& coordinate = rows.coordinates.emplace_back();
      sound &=
          column < record.fields.size() && read_number(record.fields[column], format.dialect.decimal_comma, coordinate);
    }
    // A row such as "#12,3.5,7" is a point whose name starts like a comment; "# 12,3.5,7" is not.
    if (record.is_comment)
      sound &= record.fields.size() == width && record.fields[0].size() > 1 && record.fields[0][1] != ' ';
    if (!sound) {
      rows.coordinates.resize(rows.lines.size() * dimensions);
      if (record.is_comment || record.is_empty() || record.text == format.header) continue;
      refuse_row(record, format);
    }
    rows.lines.push_back(record.line);
    for (std::size_t column = 0; column < width; ++column)
      rows.fields.push_back(column < record.fields.size() ? record.fields[column] : "");
  }
}

}  // namespace gridcache::cli
