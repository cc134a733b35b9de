#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include <gridcache/report.hpp>
#include "base/export.hpp"
#include "grid/report/live_counters.hpp"

namespace gridcache::detail {

/// One rank's part of a report.
struct RankSummary {
  Counters counters;
  std::uint64_t cache_wanted_bytes = 0;  ///< what would stop it thrashing; 0 if it does not
};

/// What a report says of a level, beside its threads' counters.
struct RecordedLevel {
  std::string grid;
  std::size_t level = 0;
  std::string source;
  Outside outside = Outside::error;
  Placement placement;
  std::uint64_t cache_per_block = 1;  ///< how much of `cache` one block takes up
  Counters at_open;
  std::uint64_t block_count = 1;
};

/// Keeps a level's counters and makes its reports. It can outlive the level. Thread-safe.
class GRIDCACHE_PRIVATE_API Recorder {
public:
  explicit Recorder(RecordedLevel level) : level_{std::move(level)} {}

  [[nodiscard]] const std::string& source() const noexcept { return level_.source; }
  [[nodiscard]] const Placement& placement() const noexcept { return level_.placement; }

  /// Only the thread that has the slot writes to its counters.
  void add_thread(std::uint32_t slot, std::shared_ptr<Counters> counters);
  /// Before any lookup. They count for the rank, and for none of its threads.
  void add_background(std::shared_ptr<Counters> counters) { background_ = std::move(counters); }
  /// By thread slot.
  [[nodiscard]] std::map<std::uint32_t, Counters> thread_counters() const;

  [[nodiscard]] RankSummary summary() const;
  [[nodiscard]] LevelReport report(const std::vector<RankSummary>& ranks) const;

private:
  const RecordedLevel level_;
  mutable std::mutex mutex_;
  std::map<std::uint32_t, std::shared_ptr<Counters>> threads_;
  std::shared_ptr<Counters> background_;
};

/// Prints this process's report to standard error when the result is dropped, or else when the program exits.
std::shared_ptr<void> report_at_end(std::shared_ptr<const Recorder> recorder);

}  // namespace gridcache::detail
