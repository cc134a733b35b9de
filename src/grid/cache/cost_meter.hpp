#pragma once

#include <cstddef>

#include "base/export.hpp"
#include "grid/storage/block_source.hpp"

namespace gridcache::detail {

/// What fetching from one source costs one thread, as measured in this job.
class GRIDCACHE_PRIVATE_API CostMeter {
public:
  explicit CostMeter(const FetchCosts& guess) : costs_{guess} {}

  [[nodiscard]] const FetchCosts& costs() const noexcept { return costs_; }
  void note_cells(std::size_t count, double nanoseconds);
  void note_blocks(std::size_t count, double nanoseconds);
  /// True now and then while only cells are fetched, since blocks may be cheaper than they are thought to be.
  bool is_time_to_try_block();

private:
  void learn(double& each, int& observations, std::size_t count, double nanoseconds);

  FetchCosts costs_;
  int cell_observations_ = 0;
  int block_observations_ = 0;
  double spent_since_block_ = 0;
  double blocks_until_trial_ = 4;
};

}  // namespace gridcache::detail
