#pragma once

#include <fmt/core.h>

#include <utility>

#include <gridcache/error.hpp>

namespace gridcache::detail {

template <class... Args>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  throw Error{kind, fmt::format(format, std::forward<Args>(args)...)};
}

}  // namespace gridcache::detail
