#pragma once

#include <fmt/core.h>

#include <utility>

#include <gridcache/error.hpp>

namespace gridcache::detail {

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error{kind, fmt::format(format, std::forward<Args>(args)...)};
}

/// The kind and message that any exception has for our callers. The message lives as long as `caught`.
inline std::pair<ErrorKind, const char*> classify(const std::exception& caught) noexcept {
  if (const auto* error = dynamic_cast<const Error*>(&caught)) return {error->kind(), error->what()};
  if (dynamic_cast<const std::bad_alloc*>(&caught) != nullptr) return {ErrorKind::memory, "out of memory"};
  return {ErrorKind::usage, caught.what()};
}

}  // namespace gridcache::detail
