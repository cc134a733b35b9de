#pragma once

#include <map>
#include <vector>

#include <gridcache/halo.hpp>
#include "base/index_box.hpp"

namespace gridcache::detail {

/// Boxes of one rank's array, in an order that it shares with the rank at the other end.
using HaloPieces = std::vector<IndexBox>;

/// What a rank exchanges with another, or with itself. An exchange sends `own` and fills `ghosts`.
struct HaloTraffic {
  HaloPieces own;
  HaloPieces ghosts;
};

/// Which cells a rank owns, stores and exchanges. It needs no MPI.
class HaloGeometry {
public:
  /// The process grid has been chosen.
  HaloGeometry(std::vector<HaloDimension> dimensions, bool corners, int rank);

  [[nodiscard]] const CellBox& owned() const { return owned_; }
  [[nodiscard]] const CellBox& stored() const { return stored_; }
  [[nodiscard]] Index stored_shape() const { return to_index_box(stored_).count; }

  /// By the other rank. `widths` are empty for the full ones; throws if they are more than those.
  [[nodiscard]] std::map<int, HaloTraffic> traffic(const std::vector<HaloWidth>& widths) const;

private:
  struct Range {
    std::int64_t first;
    std::int64_t end;
  };
  /// Consecutive cells along one dimension that one place of the process grid needs from another.
  struct Segment {
    int other;           ///< the place that is not this rank's
    std::int64_t first;  ///< in this rank's array
    std::int64_t count;
    bool is_ghost;  ///< for the place that needs it
  };

  [[nodiscard]] Range own_range(std::size_t d, int place) const;
  [[nodiscard]] Range reach(std::size_t d, int place, const HaloWidth& width) const;
  /// Calls `visit(owner, index as the needer counts it, index as the owner does, count, is_ghost)`.
  void for_each_need(std::size_t d, int place, const HaloWidth& width, auto&& visit) const;
  void add_pieces(const std::vector<std::vector<Segment>>& segments, std::map<int, HaloTraffic>& traffic,
                  HaloPieces HaloTraffic::* side) const;

  std::vector<HaloDimension> dimensions_;
  bool corners_;
  std::vector<int> place_;
  CellBox owned_;
  CellBox stored_;
};

}  // namespace gridcache::detail
