#pragma once

#include <gridcache.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <gridcache/catalog.hpp>

struct gridcache_grid {
  gridcache_grid(const gridcache::Grid& opened, bool is_borrowed);

  gridcache::Grid grid;
  bool borrowed;
  std::vector<std::unique_ptr<gridcache_grid>> levels;  ///< if there are several
};

struct gridcache_catalog {
  explicit gridcache_catalog(gridcache::Catalog opened, std::function<void()> on_leaving = nullptr);

  gridcache::Catalog catalog;
  std::function<void()> leave;
  std::map<std::string, std::unique_ptr<gridcache_grid>> grids;
};

namespace gridcache::detail {

/// Keeps the message for `gridcache_last_error`, and returns the code.
int record_error(const std::exception& caught) noexcept;

int without_exceptions(auto&& call) noexcept {
  try {
    call();
    return GRIDCACHE_SUCCESS;
  } catch (const std::exception& caught) {
    return record_error(caught);
  }
}

[[noreturn]] void refuse_null();

template <class Object>
Object* required(Object* pointer) {
  if (pointer == nullptr) refuse_null();
  return pointer;
}

Options options_from(const char* text);
/// In memory from malloc.
char* text_of(const Report& report, gridcache_format format);

}  // namespace gridcache::detail
