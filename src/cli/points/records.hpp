#pragma once

#include <charconv>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gridcache::cli {

inline constexpr std::size_t kMaxRecordBytes = std::size_t{1} << 20;

struct Dialect {
  char delimiter = ',';  ///< a space stands for any run of blanks
  char newline = '\n';
  bool decimal_comma = false;
};

/// One row of delimited text.
struct Record {
  std::size_t line = 0;  ///< where it starts
  std::string_view text;
  std::vector<std::string_view> fields;  ///< trimmed, and with their quotes
  bool is_comment = false;
  bool quote_is_open = false;

  [[nodiscard]] bool is_empty() const;
};

/// Cuts text into records. Quotes count only at the start of a field, and may enclose line ends.
class RecordCursor {
public:
  RecordCursor(std::string_view text, std::size_t first_line, const Dialect& dialect)
      : rest_{text}, line_{first_line}, dialect_{dialect} {}

  /// False at the end of the text.
  bool next(Record& record);
  /// Takes the next record only if it is `count` plain numbers and nothing else, which is much faster than `next`.
  bool next_numbers(std::size_t count, double* numbers, std::string_view* fields);
  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] std::size_t line() const { return line_; }

private:
  std::size_t skip_quoted(std::size_t position, Record& record);

  std::string_view rest_;
  std::size_t line_;
  Dialect dialect_;
};

char detect_newline(std::string_view text);
/// Whether the text starts as "#N/A" and "#DIV/0!" do.
bool is_spreadsheet_error(std::string_view text);
/// The length of the marker that starts a comment line, or 0.
std::size_t comment_marker(std::string_view line);
std::string unquote(std::string_view field);
std::optional<double> to_number(std::string_view field, bool decimal_comma);

/// The same for the loop over all rows, where the usual spelling is worth one call less. False if it is no number.
inline bool read_number(std::string_view field, bool decimal_comma, double& number) {
  if (!decimal_comma) {
    const auto [end, error] = std::from_chars(field.data(), field.data() + field.size(), number);
    if (error == std::errc{} && end == field.data() + field.size()) return true;
  }
  const auto unusual = to_number(field, decimal_comma);
  number = unusual.value_or(0);
  return unusual.has_value();
}

}  // namespace gridcache::cli
