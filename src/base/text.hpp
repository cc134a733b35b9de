#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gridcache::detail {

inline constexpr std::size_t kMaxSmallFileBytes = std::size_t{1} << 20;

/// The bytes of a file of settings. Throws if it has more than `kMaxSmallFileBytes`.
std::string read_small_file(const std::filesystem::path& file);
std::string_view without_byte_order_mark(std::string_view text);

inline std::string_view trim(std::string_view text) {
  const auto blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n' || c == '\0'; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

/// Lower case with `-` as `_`: the form in which names and keywords are compared.
std::string fold(std::string_view text);
inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}
/// The folded words of a name such as "station_lon", "Depth (m)" or "decimalLatitude".
std::vector<std::string> words_of(std::string_view name);
/// The trimmed, non-empty pieces between any of `separators`.
std::vector<std::string> split(std::string_view text, std::string_view separators);

/// The whole text as a number; a leading `+` and Fortran's `D` exponent are accepted.
std::optional<double> parse_number(std::string_view text);
std::optional<std::int64_t> parse_integer(std::string_view text);

/// The text that `member` is of each item.
std::vector<std::string> each_text(const auto& items, auto member) {
  std::vector<std::string> texts(std::size(items));
  std::ranges::transform(items, texts.begin(), member);
  return texts;
}

/// Which of the choices a word is, in any case. Throws an error of options, with the likely meant one, if it is none.
std::size_t choose(std::string_view kind, std::string_view word, const std::vector<std::string>& choices);

/// The end of a message about an unknown name: the likely meant one, if any, and all choices.
std::string suggest(std::string_view unknown, std::span<const std::string> choices);
/// As in "depth [km]".
std::string with_units(const std::string& name, const std::string& units);
std::string format_bytes(std::uint64_t bytes);

}  // namespace gridcache::detail
