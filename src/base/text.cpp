#include "base/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <fstream>
#include <numeric>

#include "base/descriptor.hpp"
#include "base/fail.hpp"

namespace gridcache::detail {
namespace {

template <class Number>
std::optional<Number> parse_whole(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return number;
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string read_small_file(const std::filesystem::path& file) {
  std::ifstream stream{file, std::ios::binary};
  std::string text(kMaxSmallFileBytes + 1, '\0');
  if (!stream || stream.read(text.data(), static_cast<std::streamsize>(text.size())).bad())
    fail(ErrorKind::file, "{}: {}", file.string(), system_message());
  text.resize(static_cast<std::size_t>(stream.gcount()));
  if (text.size() > kMaxSmallFileBytes)
    fail(ErrorKind::file, "{}: such a file may have at most {}", file.string(), format_bytes(kMaxSmallFileBytes));
  return text;
}

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kMark) ? kMark.size() : 0);
}

std::vector<std::string> words_of(std::string_view name) {
  std::string spaced;
  for (const char c : name) {
    const bool starts_word = c >= 'A' && c <= 'Z' && !spaced.empty() && spaced.back() >= 'a' && spaced.back() <= 'z';
    if (starts_word) spaced += ' ';
    spaced += c;
  }
  return split(fold(spaced), " _.,:/()[]");
}

std::string fold(std::string_view text) {
  std::string folded{trim(text)};
  for (char& c : folded) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    if (c == '-') c = '_';
  }
  return folded;
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find_first_of(separators), text.size());
    if (const auto piece = trim(text.substr(0, end)); !piece.empty()) pieces.emplace_back(piece);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return pieces;
}

std::optional<double> parse_number(std::string_view text) {
  if (const auto number = parse_whole<double>(text)) return number;
  const std::size_t exponent = text.find_first_of("dD");
  if (exponent == std::string_view::npos) return std::nullopt;
  std::string respelled{text};
  respelled[exponent] = 'e';
  return parse_whole<double>(respelled);
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse_whole<std::int64_t>(text); }

std::string suggest(std::string_view unknown, std::span<const std::string> choices) {
  if (choices.empty()) return "there are none";
  const std::string wanted = fold(unknown.substr(0, 256));
  const auto distance = [&](const std::string& choice) { return edit_distance(wanted, fold(choice)); };
  const std::string& nearest = *std::ranges::min_element(choices, {}, distance);
  const std::string all = fmt::format("the choices are {}", fmt::join(choices, ", "));
  const bool close = distance(nearest) <= std::min<std::size_t>(3, wanted.size() / 2);
  return close ? fmt::format("did you mean '{}'? ({})", nearest, all) : all;
}

std::size_t choose(std::string_view kind, std::string_view word, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, fold(word), fold);
  if (found == choices.end()) fail(ErrorKind::option, "unknown {} '{}'; {}", kind, word, suggest(word, choices));
  return static_cast<std::size_t>(found - choices.begin());
}

std::string with_units(const std::string& name, const std::string& units) {
  return units.empty() ? name : fmt::format("{} [{}]", name, units);
}

std::string format_bytes(std::uint64_t bytes) {
  constexpr std::array kUnits{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; bytes >= 1024; bytes /= 1024, ++unit) amount /= 1024;
  return fmt::format("{:.4g} {}", amount, kUnits[unit]);
}

}  // namespace gridcache::detail
