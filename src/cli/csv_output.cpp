#include "cli/csv_output.hpp"

#include <fmt/compile.h>

#include <array>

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

void append_number(std::string& output, double number, bool as_float) {
  std::array<char, 32> digits;
  const auto narrowed = static_cast<float>(number);
  char* end = as_float && narrowed == number ? fmt::format_to(digits.data(), FMT_COMPILE("{}"), narrowed)
                                             : fmt::format_to(digits.data(), FMT_COMPILE("{}"), number);
  output.append(digits.data(), static_cast<std::size_t>(end - digits.data()));
}

void append_number(std::string& output, double number, std::string_view spelling) {
  // No two decimals of up to 15 digits are the same double, so a plain one is the shortest but for its last zeros.
  const std::string_view digits = spelling.substr(spelling.starts_with('-') ? 1 : 0);
  bool plain = !digits.empty() && digits.size() <= 15 && digits[0] >= '1', has_point = false;
  for (const char c : digits) {
    plain &= (c >= '0' && c <= '9') || c == '.';
    has_point |= c == '.';
  }
  if (!plain) return append_number(output, number);
  while (has_point && spelling.back() == '0') spelling.remove_suffix(1);
  output += spelling.substr(0, spelling.size() - (spelling.back() == '.' ? 1 : 0));
}

}  // namespace gridcache::cli
