#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <gridcache/counters.hpp>

namespace gridcache {

/// One counter over the ranks.
struct CounterSpread {
  std::string name{};
  std::uint64_t sum = 0;
  std::uint64_t min = 0;
  std::uint64_t max = 0;
  int worst_rank = 0;  ///< the lowest that has `max`; for hits, `min`
};

struct LevelReport {
  std::string grid{};  ///< its name in a catalog, if it has one
  std::size_t level = 0;
  std::string source{};
  Placement placement{};            ///< as this rank sees it
  std::vector<Counters> threads{};  ///< this rank's
  std::vector<Counters> ranks{};
  Counters total{};
  std::vector<CounterSpread> spreads{};
  std::vector<std::string> advice{};  ///< each names an option to change
};

/// What happened on each level of one or more grids. A plain value: no call is collective.
struct GRIDCACHE_API Report {
  std::vector<LevelReport> levels{};

  [[nodiscard]] std::string table() const;
  [[nodiscard]] std::string json() const;
};

}  // namespace gridcache
