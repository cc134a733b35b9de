#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <gridcache/box.hpp>
#include "model/axis_locator.hpp"
#include "model/field_codec.hpp"

/// The passes of a batch, each compiled for every SIMD target and picked at run time. They give the bits of the scalar
/// steps in `AxisLocator` and `FieldCodec`. Every `padded` count is a multiple of `kLanes`, and arrays are aligned.
namespace gridcache::detail::kernels {

inline constexpr std::size_t kLanes = 8;
inline constexpr std::size_t kAlignment = kLanes * sizeof(double);

constexpr std::size_t pad(std::size_t count) noexcept { return (count + kLanes - 1) / kLanes * kLanes; }

/// Deals `count` points into a column for each axis, `pad(count)` long and filled up with the last point.
/// Admits each coordinate. Says whether any point is outside, and only then fills in `outside`.
bool split(const double* points, std::size_t count, const AxisLocator* axes, std::size_t dimensions, double* columns,
           bool* outside);

/// `offsets = stride * index` of the nearest nodes, or `+=` if `add`.
void nearest(const AxisLocator& axis, double* column, std::size_t padded, std::int64_t stride, bool add,
             std::int64_t* offsets);

/// The same for the lower nodes; `steps` lead from there to the upper ones, and the column becomes their weights.
void bracket(const AxisLocator& axis, double* column, std::size_t padded, std::int64_t stride, bool add,
             std::int64_t* offsets, std::int64_t* steps);

/// Doubles the corners: after `corners` rows of offsets come the same rows plus `steps`.
void spread(std::int64_t* offsets, std::size_t padded, std::size_t corners, const std::int64_t* steps);

/// What later passes will read. Asking for it a little at a time keeps the memory busy without stalling on it.
struct Upcoming {
  std::span<const std::int64_t> offsets;  ///< whole vectors of them, and no more than are being decoded
  std::size_t last_byte = 0;              ///< from each offset, if it can lie in another cache line
  std::span<const double> points;
};

/// The field's values in the cells at the addresses `base + offsets`.
void decode(const FieldCodec& codec, std::uintptr_t base, const std::int64_t* offsets, std::size_t padded,
            double* values, const Upcoming& upcoming = {});

/// Decoding and emitting at once, where cells are `fields` plain floats that share a fill value: copies `count` cells,
/// and says whether any value is missing.
bool copy_floats(const FieldCodec& codec, std::uintptr_t base, const std::int64_t* offsets, std::size_t count,
                 std::size_t fields, float* output, const Upcoming& upcoming);

/// Decoding and emitting at once, for `count` numbers that follow each other. Says whether any value is missing.
bool decode_run(const FieldCodec& codec, const std::byte* numbers, std::size_t count, float* output);
bool decode_run(const FieldCodec& codec, const std::byte* numbers, std::size_t count, double* output);

/// The cells around `count` points, each of `fields` floating-point numbers that are alike.
struct WideCells {
  std::uintptr_t base;
  const std::int64_t* offsets;  ///< a row for each corner
  std::size_t count;
  std::size_t corners;
  const double* const* weights;  ///< a column for each axis that is blended
  std::size_t fields;
};
inline constexpr std::size_t kFewestAcross = 4;

/// Decoding, blending and emitting at once, with vectors across the fields of one point. Says whether any is missing.
bool blend_across(const FieldCodec& codec, const WideCells& cells, float* output, const Upcoming& upcoming);
bool blend_across(const FieldCodec& codec, const WideCells& cells, double* output, const Upcoming& upcoming);

/// Halves the corners: the first `half` rows of values are blended with the rest.
void blend(double* values, std::size_t padded, std::size_t half, const double* weights);

/// Stores `count` values `stride` apart, and says whether any is NaN.
bool emit(const double* values, std::size_t count, float* output, std::size_t stride);
bool emit(const double* values, std::size_t count, double* output, std::size_t stride);

}  // namespace gridcache::detail::kernels
