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

}  // namespace gridcache::cli
