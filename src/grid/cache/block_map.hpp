#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace gridcache::detail {

/// A flat hash table from block numbers to unsigned integers or pointers. An absent block has 0.
template <class Value>
class BlockMap {
public:
  [[nodiscard]] Value find(std::int64_t block) const noexcept { return entries_[slot_of(block)].value; }

  /// The same without a branch, but it overlooks a block that a collision has displaced.
  [[nodiscard]] Value probe_first_slot(std::int64_t block) const noexcept {
    const Entry& entry = entries_[home_of(block)];
    return entry.value & -static_cast<Value>(entry.block == block);
  }

  [[nodiscard]] bool contains(std::int64_t block) const noexcept { return find(block) != Value{}; }

  /// Needs a block that is absent.
  void insert(std::int64_t block, Value value) {
    if (4 * (size_ + 1) > entries_.size()) grow();
    entries_[slot_of(block)] = {block, value};
    ++size_;
  }

  /// Needs a block that is present.
  void erase(std::int64_t block) noexcept {
    std::size_t hole = slot_of(block);
    for (std::size_t next = (hole + 1) & mask_; entries_[next].block >= 0; next = (next + 1) & mask_)
      if (((next - home_of(entries_[next].block)) & mask_) >= ((next - hole) & mask_))
        entries_[std::exchange(hole, next)] = entries_[next];
    entries_[hole] = {};
    --size_;
  }

private:
  struct Entry {
    std::int64_t block = -1;
    Value value{};
  };

  [[nodiscard]] std::size_t home_of(std::int64_t block) const noexcept {
    return static_cast<std::uint64_t>(block) * 0x9E3779B97F4A7C15U >> shift_;
  }

  [[nodiscard]] std::size_t slot_of(std::int64_t block) const noexcept {
    std::size_t slot = home_of(block);
    while (entries_[slot].block != block && entries_[slot].block >= 0) slot = (slot + 1) & mask_;
    return slot;
  }

  void grow() {
    const std::vector<Entry> old = std::exchange(entries_, std::vector<Entry>(2 * entries_.size()));
    mask_ = entries_.size() - 1;
    shift_ = std::countl_zero(mask_);
    for (const Entry& entry : old)
      if (entry.block >= 0) entries_[slot_of(entry.block)] = entry;
  }

  std::vector<Entry> entries_ = std::vector<Entry>(16);
  std::size_t mask_ = 15;
  int shift_ = 60;
  std::size_t size_ = 0;
};

}  // namespace gridcache::detail
