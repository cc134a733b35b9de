#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace gridcache::detail {

/// Counts distinct blocks in bounded memory, from the smallest of their hashes: exactly up to `kKept`, and then with a
/// standard error of 3%.
class DistinctCount {
public:
  void add(std::int64_t block) {
    auto hash = static_cast<std::uint64_t>(block) + 1;
    for (int round = 0; round < 2; ++round) hash = (hash ^ hash >> 31) * 0x9E3779B97F4A7C15U;
    hash ^= hash >> 29;
    if (smallest_.size() == kKept && hash >= smallest_.back()) return;
    const auto place = std::ranges::lower_bound(smallest_, hash);
    if (place != smallest_.end() && *place == hash) return;
    smallest_.insert(place, hash);
    smallest_.resize(std::min(smallest_.size(), kKept));
  }

  [[nodiscard]] std::uint64_t estimate() const {
    if (smallest_.size() < kKept) return smallest_.size();
    return static_cast<std::uint64_t>((kKept - 1) * 0x1p64 / static_cast<double>(smallest_.back()));
  }

private:
  static constexpr std::size_t kKept = 1024;
  std::vector<std::uint64_t> smallest_;
};

}  // namespace gridcache::detail
