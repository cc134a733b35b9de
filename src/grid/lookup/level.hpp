#pragma once

#include <memory>
#include <span>

#include "grid/cache/cell_access.hpp"
#include "grid/lookup/axis_pair.hpp"
#include "grid/lookup/passes.hpp"

namespace gridcache::detail {

/// Sees the points that the fast paths decline: the first of a thread, and the first that needs anything unusual.
class PointObserver {
public:
  virtual ~PointObserver() = default;
  virtual void saw(const double* point, bool inside, std::span<const std::byte* const> cells) = 0;
  [[nodiscard]] virtual bool awaits_missing() const = 0;
  virtual void failed(const std::exception& error) = 0;
};

/// One open file of a grid: the parts that the drivers read. They are constant from open to close.
class Level final : public Lookup {
public:
  Level(GridDescription grid, const Options& options, std::unique_ptr<SharedBlockState> blocks,
        std::shared_ptr<Recorder> level_recorder);

  void sample(const Points& points, Output output, Status* status, Missing missing) const override;
  [[nodiscard]] bool covers(const double* point) const override { return geometry.covers(point); }
  void find_outside(const Points& points, std::size_t first, std::size_t count, std::uint64_t* bits) const override {
    locating.find_outside(geometry, points, first, count, bits, nullptr);
  }

  // As those of `Grid`.
  template <class Value>
  void read(const CellBox& box, std::span<Value> output) const;
  void read_raw(const CellBox& box, std::span<std::byte> output) const;
  [[nodiscard]] bool prefetch(const Box& box) const;

  /// Throws unless points have one meaning on this grid; see `GridDescription::refusal`.
  void require_coordinates() const;
  /// Whether a point that is outside gets no value.
  [[nodiscard]] bool blanks(const double* point) const {
    return blanks_outside || (mixes_outside_ && action_at(point) == rules::OutsideAction::blank);
  }
  /// Counts a point that is outside for the calling thread, and throws if it is refused.
  void admit_outside(const double* point, bool needs_cell) const;
  /// Overwrites the classes among a point's first `values`, by a lookup of their own.
  template <class Value>
  void read_classes(const double* point, std::span<Value> values) const {
    std::vector<std::byte> cell(cell_bytes);
    raw_cell(*this, point, cell.data());
    for (std::size_t f = 0; f < values.size(); ++f)
      if (decoding.fields[f].categorical)
        values[f] = static_cast<Value>(rules::with_canonical_nan<ScalarOps>(decoding.fields[f].decode(cell.data())));
  }
  /// Counts a point that is missing, and throws.
  [[noreturn]] void refuse_missing(const double* point) const;

  const GridDescription description;
  const Interpolation interpolation;
  const bool blanks_outside;  ///< along every axis
  const std::shared_ptr<Recorder> recorder;
  const Decoding decoding;
  CellAccess cells;
  const Geometry geometry;
  std::array<AxisPair, kMaxDimensions / 2> axis_pairs{};
  const StencilShape stencil;
  const LocatingPasses locating;
  const EvaluatingPasses evaluating;
  std::unique_ptr<PointObserver> observer;  ///< may be null

private:
  void pick_point_functions();
  [[nodiscard]] rules::OutsideAction action_at(const double* point) const;

  Outside outside_;
  std::array<Outside, kMaxDimensions> outside_along_{};
  bool mixes_outside_;
};

/// Answers each point from the finest level that has all its fields; level 0 takes the rest, under its options.
/// The levels go from coarse to fine, have equally many dimensions and fields, and must outlive the result.
std::unique_ptr<Lookup> nest(std::vector<const Level*> levels);

inline const Level& level_of(const PointFunctions& functions) { return static_cast<const Level&>(functions); }

}  // namespace gridcache::detail
