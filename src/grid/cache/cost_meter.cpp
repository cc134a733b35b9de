#include "grid/cache/cost_meter.hpp"

#include <algorithm>
#include <cmath>

namespace gridcache::detail {

void CostMeter::learn(double& each, int& observations, std::size_t count, double nanoseconds) {
  // The first observations replace the guess. Later ones move it by little, so that a thread that was descheduled once
  // changes no choice.
  constexpr int kMemory = 8;
  observations = std::min(observations + 1, kMemory);
  const double expected = costs_.round_trip + static_cast<double>(count) * each, bound = 1 + 16.0 / observations;
  const double step = std::log(std::clamp(nanoseconds / expected, 1 / bound, bound)) / observations;
  // Each part takes the blame for its share of the time.
  const double share = costs_.round_trip / expected;
  costs_.round_trip *= std::exp(step * share);
  each *= std::exp(step * (1 - share));
  // What no quick trip could have included was spent waiting for the other side.
  const double excess = each - nanoseconds / static_cast<double>(count);
  if (costs_.round_trip > 0 && excess > 0) each -= excess, costs_.round_trip += excess;
}

void CostMeter::note_cells(std::size_t count, double nanoseconds) {
  learn(costs_.cell, cell_observations_, count, nanoseconds);
  spent_since_block_ += nanoseconds;
}

void CostMeter::note_blocks(std::size_t count, double nanoseconds) {
  learn(costs_.block, block_observations_, count, nanoseconds);
  spent_since_block_ = 0;
}

bool CostMeter::is_time_to_try_block() {
  constexpr double kRarest = 128;  // so that trials take under a hundredth of the time
  if (spent_since_block_ < blocks_until_trial_ * (costs_.round_trip + costs_.block)) return false;
  spent_since_block_ = 0;
  blocks_until_trial_ = std::min(2 * blocks_until_trial_, kRarest);
  return true;
}

}  // namespace gridcache::detail
