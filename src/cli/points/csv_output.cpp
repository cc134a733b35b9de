#include "cli/points/csv_output.hpp"

#include <fmt/compile.h>

#include "base/text.hpp"

namespace gridcache::cli {

void append_text(std::string& output, std::string_view text) {
  const bool formula = text.find_first_of("=+-@\t\r") == 0 && text.size() > 1 && !detail::parse_number(text);
  const bool quoted = text.find_first_of(",\"\r\n") != std::string_view::npos || detail::trim(text) != text;
  if (quoted) output += '"';
  if (formula) output += '\'';
  for (const char c : text) output.append(c == '"' ? 2 : 1, c);
  if (quoted) output += '"';
}

char* write_number(char* output, double number, bool as_float) {
  const auto narrowed = static_cast<float>(number);
  return as_float && narrowed == number ? fmt::format_to(output, FMT_COMPILE("{}"), narrowed)
                                        : fmt::format_to(output, FMT_COMPILE("{}"), number);
}

char* write_number(char* output, double number, std::string_view spelling) {
  // No two decimals of up to 15 digits are the same double, so a plain one is the shortest but for its last zeros.
  const std::string_view digits = spelling.substr(spelling.starts_with('-') ? 1 : 0);
  if (digits.empty() || digits.size() > 15 || digits[0] < '1') return write_number(output, number);
  char* end = output;
  bool has_letter = false, has_point = false;
  for (const char c : spelling) {
    has_letter |= c > '9';
    has_point |= c == '.';
    *end++ = c;
  }
  if (has_letter) return write_number(output, number);
  while (has_point && end[-1] == '0') --end;
  return end - (end[-1] == '.' ? 1 : 0);
}

}  // namespace gridcache::cli
