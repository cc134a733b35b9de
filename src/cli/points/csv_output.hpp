#pragma once

#include <string>
#include <string_view>

#include <gridcache/description.hpp>

namespace gridcache::cli {

/// Quoted where CSV needs it, and behind an apostrophe if a spreadsheet would run it as a formula.
void append_text(std::string& output, std::string_view text);

/// The most that writing a number takes.
inline constexpr std::size_t kNumberBytes = 32;

/// The shortest digits that read back as the same double, or as the same float if `as_float` and it is one. Returns
/// their end.
char* write_number(char* output, double number, bool as_float = false);

/// The same for a number that was read from `spelling`, with a decimal point, which is mostly those digits already.
char* write_number(char* output, double number, std::string_view spelling);

/// Whether the field's values, at its nodes, are floats.
inline bool holds_floats(const Field& field) {
  return field.type == NumberType::float32 && field.scale_factor == 1 && field.add_offset == 0;
}

}  // namespace gridcache::cli
