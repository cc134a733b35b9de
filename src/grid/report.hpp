#pragma once

#include <memory>
#include <string>

#include "grid/level.hpp"

namespace gridcache::detail {

/// `counters` are the sums over `ranks` ranks.
std::string format_report(const Ledger& ledger, const Counters& counters, int ranks);

/// Prints this process's report to standard error when the result is dropped, or else when the program exits.
std::shared_ptr<void> report_at_end(std::shared_ptr<const Ledger> ledger);

}  // namespace gridcache::detail
