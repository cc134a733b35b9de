#pragma once

#include <gridcache.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <gridcache/catalog.hpp>
#include "base/export.hpp"

struct gridcache_grid {
  gridcache_grid(const gridcache::Grid& opened, bool is_borrowed) : grid{opened}, borrowed{is_borrowed} {
    for (std::size_t n = 0; n < grid.levels() && grid.levels() > 1; ++n)
      levels.push_back(std::make_unique<gridcache_grid>(grid.level(n), true));
  }

  gridcache::Grid grid;
  bool borrowed;
  std::vector<std::unique_ptr<gridcache_grid>> levels;  ///< if there are several
};

struct gridcache_catalog {
  explicit gridcache_catalog(gridcache::Catalog opened, std::function<void()> on_leaving = nullptr)
      : catalog{std::move(opened)}, leave{std::move(on_leaving)} {
    for (const std::string& name : catalog.names())
      grids[name] = std::make_unique<gridcache_grid>(catalog.grid(name), true);
  }

  gridcache::Catalog catalog;
  std::function<void()> leave;
  std::map<std::string, std::unique_ptr<gridcache_grid>> grids;
};

namespace gridcache::detail {

/// Keeps the message for `gridcache_last_error`, and returns the code.
GRIDCACHE_PRIVATE_API int record_error(const std::exception& caught) noexcept;

int without_exceptions(auto&& call) noexcept {
  try {
    call();
    return GRIDCACHE_SUCCESS;
  } catch (const std::exception& caught) {
    return record_error(caught);
  }
}

[[noreturn]] GRIDCACHE_PRIVATE_API void refuse_null();

template <class Object>
Object* required(Object* pointer) {
  if (pointer == nullptr) refuse_null();
  return pointer;
}

GRIDCACHE_PRIVATE_API Options options_from(const char* text);
/// In memory from malloc.
GRIDCACHE_PRIVATE_API char* text_of(const Report& report, gridcache_format format);

}  // namespace gridcache::detail
