// A client of <asagi.h>. It is built as a module for each library that offers that header, so that one process can
// time both.
#pragma once

#include <dlfcn.h>

#include <cstddef>
#include <memory>
#include <string>

#include "workload.hpp"

namespace perf {

class AsagiGrid {
public:
  virtual ~AsagiGrid() = default;
  /// One call for each point, on the last level.
  virtual void look_up(const double* points, std::size_t count, float* values) = 0;
};

/// Opens the file as each of `levels` levels. A cell has `fields` floats.
extern "C" AsagiGrid* open_asagi_grid(const char* path, std::size_t fields, unsigned levels);

inline std::unique_ptr<AsagiGrid> open_through(const char* module, const std::string& path, std::size_t fields,
                                               unsigned levels = 1) {
  void* loaded = dlopen(module, RTLD_NOW | RTLD_LOCAL);
  require(loaded != nullptr, dlerror());
  const auto open = reinterpret_cast<decltype(&open_asagi_grid)>(dlsym(loaded, "open_asagi_grid"));
  return std::unique_ptr<AsagiGrid>{open(path.c_str(), fields, levels)};
}

#ifdef PERF_ASAGI_MODULE
/// Whether the build was given ASAGI's prefix.
inline constexpr bool kHasAsagi = sizeof PERF_ASAGI_MODULE > 1;

/// Null without ASAGI.
inline std::unique_ptr<AsagiGrid> open_with_asagi(const std::string& path, std::size_t fields, unsigned levels = 1) {
  return kHasAsagi ? open_through(PERF_ASAGI_MODULE, path, fields, levels) : nullptr;
}
#endif

}  // namespace perf
