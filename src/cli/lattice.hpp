#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/index_box.hpp"
#include "cli/job.hpp"

namespace gridcache::cli {

/// Collective. Samples the grid at every combination of `nodes`, a list for each axis, in bounded memory and on all
/// ranks and threads. The leader's `visit` gets slab after slab, with every field and x fastest.
void sample_lattice(const Job& job, const Grid& grid, const std::vector<std::vector<double>>& nodes,
                    const std::string& label,
                    const std::function<void(const detail::IndexBox&, std::span<const double>)>& visit);

}  // namespace gridcache::cli
