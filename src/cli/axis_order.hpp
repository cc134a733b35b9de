// Files that put the latitude before the longitude. The library refuses to guess which a point gives first; a
// subcommand that goes by names need not guess.
#pragma once

#include "cli/job.hpp"
#include "cli/points/point_format.hpp"

namespace gridcache::cli {

/// Puts the longitude first in each such level; `levels` describe them. Returns the refusal that this has lifted, which
/// still holds for whatever the user gives by position; else nothing.
std::string put_longitude_first(GridSpec& spec, const std::vector<GridDescription>& levels);

/// Not collective. The format of a file of points for a grid, of whose order there may be that `doubt`.
PointFormat format_for(const GridDescription& grid, const std::string& doubt, std::string_view start,
                       const std::string& name, Decimal decimal);

/// Names on standard error the columns that are taken by position or on trust, and a depth or time that is not taken.
void announce_guesses(const PointFormat& format, const GridDescription& grid);

}  // namespace gridcache::cli
