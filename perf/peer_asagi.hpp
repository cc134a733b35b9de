// ASAGI as a peer, if the build was given its prefix.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace perf {

class AsagiGrid {
public:
  virtual ~AsagiGrid() = default;
  /// One call for each point. A cell has `fields` floats.
  virtual void look_up(const double* points, std::size_t count, std::size_t dims, std::size_t fields,
                       float* values) = 0;
};

/// Null if the benchmark was built without ASAGI.
std::unique_ptr<AsagiGrid> open_with_asagi(const std::string& path, std::size_t fields);

}  // namespace perf
