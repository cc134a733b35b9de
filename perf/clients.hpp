// The grid "z" of a YAML file, through each of the native interfaces.
#pragma once

#include <gridcache.h>

#include <functional>
#include <memory>

#include <gridcache/catalog.hpp>
#include "workload.hpp"

extern "C" {
void fortran_load(const char* yaml, std::size_t length);
void fortran_sample(std::size_t dims, std::size_t fields, std::size_t batch, std::size_t batches, const double* points,
                    float* values);
void fortran_at(std::size_t dims, std::size_t count, const double* points, float* values);
void fortran_close();
}

namespace perf {

struct Batches {
  const double* points;
  float* values;
  std::size_t dims, fields, size, count;

  void each(auto call) const {
    const auto [first_point, first_value, point_step, value_step] =
        std::tuple{points, values, size * dims, size * fields};
    for (std::size_t n = 0, end = count; n < end; ++n) call(first_point + n * point_step, first_value + n * value_step);
  }
};

/// Holds an open grid.
using Client = std::function<void(const Batches&)>;

inline Client open_in_cpp(const std::string& yaml) {
  return [grid = gridcache::Catalog::load(yaml).grid("z")](const Batches& work) {
    work.each([&grid, coordinates = work.size * work.dims, numbers = work.size * work.fields](
                  auto* points, auto* values) { grid.sample({points, coordinates}, std::span{values, numbers}); });
  };
}

inline Client open_in_c(const std::string& yaml) {
  gridcache_catalog* catalog = nullptr;
  gridcache_grid* grid = nullptr;
  require(gridcache_load(yaml.c_str(), &catalog) == 0 && gridcache_catalog_grid(catalog, "z", &grid) == 0,
          gridcache_last_error());
  return [grid, owner = std::shared_ptr<gridcache_catalog>{catalog, gridcache_catalog_close}](const Batches& work) {
    work.each([grid, size = work.size](auto* points, auto* values) {
      gridcache_sample_float(grid, size, points, values, nullptr);
    });
  };
}

/// One at a time.
inline Client open_in_fortran(const std::string& yaml) {
  fortran_load(yaml.data(), yaml.size());
  return [owner = std::shared_ptr<void>{nullptr, [](void*) { fortran_close(); }}](const Batches& work) {
    fortran_sample(work.dims, work.fields, work.size, work.count, work.points, work.values);
  };
}

/// The first field, by `at`.
inline Client open_in_fortran_by_point(const std::string& yaml) {
  return [owner = open_in_fortran(yaml)](const Batches& work) {
    fortran_at(work.dims, work.size * work.count, work.points, work.values);
  };
}

}  // namespace perf
