#pragma once

#include <gridcache/options.hpp>
#include <gridcache/units.hpp>
#include "io/cell_view.hpp"

namespace gridcache::detail {

/// The units that the levels before have, by position, and into which a finer level is converted.
class LevelUnits {
public:
  struct Named {
    std::string name;
    std::string units;
    std::string source;
    std::string file_units{};  ///< of an axis, with the scale and offset that the option `axes` gave it
    UnitConversion rescaling{};
  };

  /// From coarse to fine. The first level that has units for an axis or field sets them.
  void add(const GridDescription& level, const Options& options);
  [[nodiscard]] bool empty() const { return axes.empty(); }
  /// Null if no level before has fixed an axis of that name.
  [[nodiscard]] const Named* slice(const std::string& name) const;

  std::vector<Named> axes;
  std::vector<Named> fields;
  std::vector<Named> slices;
};

/// Rescales an axis as `choice` says, and converts it to the units that the options ask for, and then to those of the
/// levels `before`. Both may be null.
void convert_axis(Axis& axis, const AxisChoice* choice, const Options& options, const LevelUnits::Named* before,
                  const std::string& source);
/// Converts the fields by both. Floating-point cells are converted as they are read, so that a lookup has nothing to
/// do.
SharedReader convert_fields(SharedReader inner, const Options& options, const LevelUnits& before);

}  // namespace gridcache::detail
