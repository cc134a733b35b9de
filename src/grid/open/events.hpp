#pragma once

#include "grid/lookup/level.hpp"

namespace gridcache::detail {

/// Serves `Grid::on_event` for one level, which must outlive the result.
std::unique_ptr<PointObserver> observe_events(const Level& level, EventCallback callback);

}  // namespace gridcache::detail
