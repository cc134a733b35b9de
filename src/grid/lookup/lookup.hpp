#pragma once

#include <array>
#include <memory>
#include <span>
#include <tuple>
#include <vector>

#include <gridcache/embedding.hpp>
#include <gridcache/options.hpp>
#include <gridcache/points.hpp>

namespace gridcache::detail {

/// The coordinates of a batch, which it borrows: that of point `i` on axis `d` is `columns[d][i * strides[d]]`.
struct Points {
  std::array<const double*, kMaxDimensions> columns;
  std::array<std::ptrdiff_t, kMaxDimensions> strides;
  std::size_t dimensions;
  std::size_t count;
  bool interleaved = true;  ///< the points follow each other, each with all its coordinates

  Points(const double* rows, std::size_t axes, std::size_t size) : dimensions{axes}, count{size} {
    for (std::size_t d = 0; d < axes; ++d) columns[d] = rows + d, strides[d] = static_cast<std::ptrdiff_t>(axes);
  }
  explicit Points(std::span<const Column> given) : dimensions{given.size()}, count{given.front().size} {
    for (std::size_t d = 0; d < dimensions; ++d) {
      columns[d] = given[d].data, strides[d] = given[d].stride;
      interleaved &= columns[d] == columns[0] + d && strides[d] == std::ssize(given);
    }
  }

  [[nodiscard]] double coordinate(std::size_t point, std::size_t d) const {
    return columns[d][static_cast<std::ptrdiff_t>(point) * strides[d]];
  }
  [[nodiscard]] std::array<double, kMaxDimensions> operator[](std::size_t point) const {
    std::array<double, kMaxDimensions> copy{};
    for (std::size_t d = 0; d < dimensions; ++d) copy[d] = coordinate(point, d);
    return copy;
  }
};

/// The caller's floats or doubles.
struct Output {
  float* floats = nullptr;
  double* doubles = nullptr;

  Output(float* to) : floats{to} {}
  Output(double* to) : doubles{to} {}
  void visit(auto&& use) const { floats != nullptr ? use(floats) : use(doubles); }
};

/// Every field at `count` interleaved points, one after another. `count` is not 0.
template <class Value>
using SmallBatch = void (*)(const PointFunctions&, const double* points, Value* values, std::size_t count);

template <class Value>
void one_by_one(const PointFunctions& functions, const double* points, Value* values, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i)
    functions.all_fields(points + i * functions.dimensions, values + i * functions.field_count);
}

/// Whatever answers points: a level, or nested levels. Its `PointFunctions` are `at`, under its own options.
/// `sample` takes `missing` from their caller, since a finer level never refuses a point. All calls are thread-safe.
class Lookup : public PointFunctions {
public:
  virtual ~Lookup() = default;

  /// `status` may be null.
  virtual void sample(const Points& points, Output output, Status* status, Missing missing) const = 0;
  [[nodiscard]] virtual bool covers(const double* point) const = 0;
  /// Sets a bit for each of `count` points from `first` on that is not covered. Bits past them are unspecified.
  virtual void find_outside(const Points& points, std::size_t first, std::size_t count, std::uint64_t* bits) const = 0;

  std::tuple<SmallBatch<float>, SmallBatch<double>> small_batches{one_by_one<float>, one_by_one<double>};
  std::size_t small_batch_limit = 1;  ///< the most points for which those beat the passes of `sample`
  Missing own_missing = Missing::nan;
  bool fetches_blocks = false;  ///< if so, a batch gains by being large
};

/// Cells lie in many allocations, so no pointer can be the base of their offsets.
template <class Number>
const Number* at_address(std::uintptr_t address) {
  return reinterpret_cast<const Number*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// As `Dims` or `Fields`, of code that is not unrolled for one number of them.
inline constexpr std::size_t kAny = 0;

/// The most dimensions that code compiled for `Dims` meets.
template <std::size_t Dims>
inline constexpr std::size_t kMostDimensions = Dims == kAny ? kMaxDimensions : Dims;

template <std::size_t Known>
constexpr std::size_t known_or(std::size_t actual) {
  return Known == kAny ? actual : Known;
}

/// Calls `visit<Dims>()` with the number of dimensions, or with `kAny`.
decltype(auto) visit_dimensions(std::size_t dimensions, auto&& visit) {
  switch (dimensions) {
    case 1: return visit.template operator()<1>();
    case 2: return visit.template operator()<2>();
    case 3: return visit.template operator()<3>();
    case 4: return visit.template operator()<4>();
    default: return visit.template operator()<kAny>();
  }
}

}  // namespace gridcache::detail
