#include "cli/points/records.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace gridcache::cli {

using detail::trim;

bool Record::is_empty() const {
  return std::ranges::all_of(fields, [](std::string_view field) { return field.empty() || field == "\"\""; });
}

char detect_newline(std::string_view text) {
  return std::ranges::count(text, '\r') > 2 * std::ranges::count(text, '\n') ? '\r' : '\n';
}

bool is_spreadsheet_error(std::string_view text) {
  if (!text.starts_with('#')) return false;
  // As Excel writes them in English, German and French.
  const std::string_view word = text.substr(0, text.find_first_of(",;|\t "));
  return detail::is_one_of(word, {"#N/A", "#NV", "#NAME?", "#NOM?"}) ||
         (word.ends_with('!') && word.size() > 4 &&
          word.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ/0!", 1) == std::string_view::npos);
}

std::size_t comment_marker(std::string_view line) {
  if (is_spreadsheet_error(line)) return 0;
  if (line.starts_with("//")) return 2;
  const char first = line.empty() ? ' ' : line.front();
  return first == '#' || first == '%' || first == '!' || first == '>' ? 1 : 0;  // '>' starts a segment in GMT
}

std::size_t RecordCursor::skip_quoted(std::size_t position, Record& record) {
  for (++position; position < rest_.size(); ++position) {
    if (rest_[position] == dialect_.newline) ++line_;
    if (rest_[position] != '"') continue;
    ++position;
    if (position == rest_.size() || rest_[position] != '"') return position;
  }
  record.quote_is_open = true;
  return position;
}

bool RecordCursor::next(Record& record) {
  if (rest_.empty()) return false;
  record.line = line_;
  record.fields.clear();
  record.quote_is_open = false;
  const char delimiter = dialect_.delimiter, newline = dialect_.newline;
  const bool by_blanks = delimiter == ' ';
  const auto line_end = [&](std::size_t from) { return std::min(rest_.find(newline, from), rest_.size()); };
  const auto is_padding = [&](char c) {
    return c == ' ' || (c == '\t' && delimiter != '\t') || (c == '\r' && newline != '\r');
  };

  std::size_t end = line_end(0);
  record.is_comment = comment_marker(trim(rest_.substr(0, end))) > 0;
  for (std::size_t position = 0;; ++position) {
    while (position < end && is_padding(rest_[position])) ++position;
    const std::size_t start = position;
    if (by_blanks && (start >= end || (rest_[start] == '#' && !record.fields.empty()))) break;
    if (position < end && rest_[position] == '"' && !record.is_comment)
      end = line_end(position = skip_quoted(position, record));
    if (by_blanks)
      while (position < end && !is_padding(rest_[position])) ++position;
    else
      position = std::min(rest_.substr(0, end).find(delimiter, position), end);
    record.fields.push_back(trim(rest_.substr(start, position - start)));
    if (position >= end) break;
  }
  record.text = trim(rest_.substr(0, end));
  rest_.remove_prefix(std::min(end + 1, rest_.size()));
  ++line_;
  return true;
}

bool RecordCursor::next_numbers(std::size_t count, double* numbers, std::string_view* fields) {
  if (dialect_.decimal_comma) return false;
  const char *next = rest_.data(), *const end = next + rest_.size();
  for (std::size_t n = 0; n < count; ++n) {
    while (next != end && *next == ' ') ++next;
    auto [stop, error] = std::from_chars(next, end, numbers[n]);
    fields[n] = {next, stop};
    const bool last = n + 1 == count;
    if (last && end - stop > 1 && stop[0] == '\r' && dialect_.newline == '\n') ++stop;
    if (error != std::errc{} || stop == end || *stop != (last ? dialect_.newline : dialect_.delimiter)) return false;
    next = stop + 1;
  }
  rest_ = {next, end};
  ++line_;
  return true;
}

std::string unquote(std::string_view field) {
  if (field.size() < 2 || field.front() != '"' || field.back() != '"') return std::string{field};
  std::string text;
  for (std::size_t i = 1; i + 1 < field.size(); i += field[i] == '"' ? 2 : 1) text += field[i];
  return text;
}

std::optional<double> to_number(std::string_view field, bool decimal_comma) {
  if (field.size() > 2 && field.front() == '"' && field.back() == '"') field = trim(field.substr(1, field.size() - 2));
  if (!decimal_comma) return detail::parse_number(field);
  if (field.find('.') != std::string_view::npos || field.ends_with(',')) return std::nullopt;
  std::string respelled{field};
  std::ranges::replace(respelled, ',', '.');
  return detail::parse_number(respelled);
}

}  // namespace gridcache::cli
