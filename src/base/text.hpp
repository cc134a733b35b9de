#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gridcache::detail {

std::string_view trim(std::string_view text);
/// Lower case with `-` as `_`: the form in which names and keywords are compared.
std::string fold(std::string_view text);
/// The trimmed, non-empty pieces between any of `separators`.
std::vector<std::string> split(std::string_view text, std::string_view separators);

/// The whole text as a number; a leading `+` and Fortran's `D` exponent are accepted.
std::optional<double> parse_number(std::string_view text);
std::optional<std::int64_t> parse_integer(std::string_view text);

/// The end of a message about an unknown name: the likely meant one, if any, and all choices.
std::string suggest(std::string_view unknown, std::span<const std::string> choices);
std::string format_bytes(std::uint64_t bytes);

}  // namespace gridcache::detail
