// The two passes over a strip of points, which apply the rules to whole vectors. They are compiled for every SIMD
// target and for the usual numbers of axes, and picked when a level opens.
#pragma once

#include <array>

#include "grid/lookup/lookup.hpp"
#include "model/decoding.hpp"
#include "model/geometry.hpp"

namespace gridcache::detail {

/// Points go in groups of this many, which the widest vector holds.
inline constexpr std::size_t kLanes = 8;
inline constexpr std::size_t kCacheLine = 64;
inline constexpr std::size_t kMostStripPoints = 256;
using WidestMethod = rules::Linear;
inline constexpr std::size_t kMostCorners = rules::corner_count<WidestMethod>(kMaxDimensions);
inline constexpr std::size_t kMostStripCells = kLanes * kMostCorners;

constexpr std::size_t pad(std::size_t count) noexcept { return (count + kLanes - 1) / kLanes * kLanes; }

/// The cells that each point reads. The default is one.
struct StencilShape {
  std::size_t taps = 1;  ///< along each blended axis; an axis of length 1 is not blended
  std::size_t corners = 1;
  std::size_t blended_count = 0;
  std::array<std::size_t, kMaxDimensions> blended_axes{};
  // Of a dense grid.
  std::array<double, kMaxDimensions> last_regular_index{};  ///< a fractional one
  std::array<double, kMaxDimensions> strides{};             ///< in bytes
  std::array<std::int64_t, kMostCorners> corner_steps{};    ///< bytes from a regular point's first corner to each
};

/// As many points as go through the passes together, so few that its arrays stay in the first-level cache. These have
/// rows of `padded` entries, in which the last point is repeated.
struct Strip {
  const StencilShape* shape = nullptr;
  std::size_t first = 0;  ///< of the batch's points
  std::size_t count = 0;
  std::size_t padded = 0;

  std::array<std::uint64_t, kMostStripPoints / 64> outside_bits{};
  const double* class_weights = nullptr;  ///< as `weights`, for `NearestTap`, if a field needs them
  std::uintptr_t base = 0;                ///< a cell's address is this plus its offset
  /// A bit for each group whose points are all regular: their taps follow each other in a dense grid, and pass no end
  /// or seam. Only the first corner's offsets are set for such a group.
  std::uint32_t regular_groups = 0;
  bool any_outside = false;
  alignas(kCacheLine) std::array<std::int64_t, kMostStripCells> offsets;              ///< a row for each corner
  alignas(kCacheLine) std::array<double, kMaxDimensions * kMostStripPoints> weights;  ///< a row for each axis

  [[nodiscard]] bool is_outside(std::size_t i) const { return (outside_bits[i / 64] >> i % 64 & 1) != 0; }
  [[nodiscard]] bool is_regular(std::size_t i) const { return (regular_groups >> i / kLanes & 1) != 0; }
  /// The addresses of a corner, for the points of a group from `i` on, are this plus `corner_offsets`.
  [[nodiscard]] std::uintptr_t corner_base(std::size_t corner, std::size_t i) const {
    return base + (is_regular(i) ? shape->corner_steps[corner] : 0);
  }
  [[nodiscard]] const std::int64_t* corner_offsets(std::size_t corner, std::size_t i) const {
    return &offsets[(is_regular(i) ? 0 : corner * padded) + i];
  }
};

struct LocatingPasses {
  /// The locator's and the method's stage, from the points that the strip names to their weights. If `tap_nodes` is
  /// null, the grid is dense and it sets the offsets too. Else that gets a row of nodes for each tap of each axis.
  void (*locate)(const Geometry&, const Points&, Strip&, std::int64_t* tap_nodes);
  /// `Lookup::find_outside`.
  bool (*find_outside)(const Geometry&, const Points&, std::size_t first, std::size_t count, std::uint64_t*, double*);
};
LocatingPasses pick_locating_passes(Interpolation interpolation, std::size_t dimensions);

struct EvaluatingPasses {
  /// Decodes and blends the cells into every field of every point, and says whether any value is NaN. Meanwhile it
  /// prefetches for `upcoming`, which is null or a strip of a dense grid.
  bool (*evaluate)(const Decoding&, const Strip&, Output, const Strip* upcoming);
  /// Decodes numbers that follow each other, and says whether any is missing. The codec has no rare missing values.
  bool (*decode_run)(const FieldCodec&, const std::byte* numbers, std::size_t count, Output);
};
EvaluatingPasses pick_evaluating_passes(Interpolation interpolation, std::size_t blended_axes, const Decoding&);

}  // namespace gridcache::detail
