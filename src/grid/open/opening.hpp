#pragma once

#include <memory>

#include "grid/open/grid_state.hpp"
#include "grid/open/participants.hpp"
#include "grid/open/source_spec.hpp"

namespace gridcache::detail {

/// Collective. Agrees on the options, describes the source, makes a plan and carries it out.
GRIDCACHE_PRIVATE_API std::shared_ptr<OpenLevel> open_level(const Participants& who, const SourceSpec& spec);

}  // namespace gridcache::detail
