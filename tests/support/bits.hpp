#pragma once

#include <algorithm>
#include <span>
#include <vector>

namespace gridcache::test {

template <class Value>
bool same_bits(const std::vector<Value>& a, const std::vector<Value>& b) {
  return std::ranges::equal(std::as_bytes(std::span{a}), std::as_bytes(std::span{b}));
}

}  // namespace gridcache::test
