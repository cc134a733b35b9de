#pragma once

#include <memory>
#include <string>

#include <gridcache/report.hpp>
#include "grid/cache/thread_table.hpp"

namespace gridcache::detail {

/// One rank's part of a report.
struct RankSummary {
  Counters counters;
  std::uint64_t cache_wanted_bytes = 0;  ///< what would stop it thrashing; 0 if it does not
};

/// What a report needs of a level. It can outlive the level's memory.
struct Ledger {
  std::string grid;
  std::size_t level = 0;
  std::string source;
  Outside outside = Outside::error;
  Placement placement;
  std::uint64_t cache_per_block = 1;  ///< how much of `cache` one block takes up
  Counters at_open;
  ThreadTable threads;

  [[nodiscard]] RankSummary summary() const;
  [[nodiscard]] LevelReport report(const std::vector<RankSummary>& ranks) const;
};

/// Prints this process's report to standard error when the result is dropped, or else when the program exits.
std::shared_ptr<void> report_at_end(std::shared_ptr<const Ledger> ledger);

}  // namespace gridcache::detail
