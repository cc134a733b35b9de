// InterpN (jlogan03/interpn, in Rust), loaded at run time from the shared library that PERF_INTERPN names. That library
// wraps `interpn::multilinear::regular::interpn`, built with the `fma` feature and `-C target-cpu=native`, as
//
//   int32_t interpn_linear_f32(size_t n, const size_t* sizes, const float* starts, const float* steps,
//                              const float* cells, const float* const* columns, size_t count, float* values);
//
// `sizes`, `starts`, `steps` and `columns` have an entry for each of the `n` axes, slowest first, and `cells` is in C
// order. A column holds one coordinate of all `count` points. It fills `values`, and returns 0 on success.
#pragma once

#include <dlfcn.h>

#include "workload.hpp"

namespace perf {

using InterpnLinear = std::int32_t (*)(std::size_t, const std::size_t*, const float*, const float*, const float*,
                                       const float* const*, std::size_t, float*);

/// Null if no library is named.
inline InterpnLinear load_interpn() {
  const char* path = std::getenv("PERF_INTERPN");
  if (path == nullptr || *path == '\0') return nullptr;
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  require(library != nullptr, dlerror());
  const auto linear = reinterpret_cast<InterpnLinear>(dlsym(library, "interpn_linear_f32"));
  require(linear != nullptr, "InterpN's library does not export interpn_linear_f32");
  return linear;
}

/// A grid and its points in InterpN's own layout, so that no conversion is timed.
class InterpnBatch {
public:
  /// `points` go x y z x y z. `cells` must outlive this.
  InterpnBatch(InterpnLinear linear, const GridKind& kind, const float* cells, std::span<const double> points)
      : linear_{linear}, cells_{cells} {
    for (unsigned d = kind.dims; d-- > 0;) {
      sizes_.push_back(kind.shape[d]);
      starts_.push_back(static_cast<float>(kind.origin(d)));
      steps_.push_back(static_cast<float>(kind.spacing(d)));
      std::vector<float>& column = columns_.emplace_back();
      for (std::size_t i = d; i < points.size(); i += kind.dims) column.push_back(static_cast<float>(points[i]));
    }
  }

  void sample(std::span<float> values) const {
    std::array<const float*, 3> columns{};
    for (std::size_t d = 0; d < columns_.size(); ++d) columns[d] = columns_[d].data();
    const std::int32_t status = linear_(sizes_.size(), sizes_.data(), starts_.data(), steps_.data(), cells_,
                                        columns.data(), values.size(), values.data());
    require(status == 0, "InterpN fails");
  }

private:
  InterpnLinear linear_;
  const float* cells_;
  std::vector<std::size_t> sizes_;
  std::vector<float> starts_, steps_;
  std::vector<std::vector<float>> columns_;
};

}  // namespace perf
