#pragma once

#include "cli/level_axes.hpp"

namespace gridcache::cli {

/// An axis of `resample`'s output.
struct ResampledAxis {
  Axis axis;                  ///< ascending
  std::vector<double> asked;  ///< for each node, the coordinate at which the source gives its value
  std::string note{};         ///< what the user did not ask for
};

/// The source's own nodes. `takes_nearest` is how it is looked up along this axis.
ResampledAxis keep_nodes(const LevelAxis& source, bool takes_nearest);

/// New nodes. With `reaches_end` the spacing shrinks, so that the last is at the far edge.
ResampledAxis space_nodes(const LevelAxis& source, double spacing, bool reaches_end);

/// The farthest that a node lies from its place on an even axis, in cells.
double unevenness(const Axis& axis);

/// The spacing of an even axis that loses little of an uneven one.
double even_spacing(const Axis& axis);

}  // namespace gridcache::cli
