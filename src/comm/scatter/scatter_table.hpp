#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <gridcache/scatter.hpp>
#include "base/export.hpp"

namespace gridcache::detail {

/// Picks a scatter's algorithm; config/scatter.txt has the format.
class GRIDCACHE_PRIVATE_API ScatterTable {
public:
  /// `source` names the text in messages.
  ScatterTable(std::string_view text, std::string_view source);
  /// The file that GRIDCACHE_SCATTER_TABLE names, or else the built-in table.
  static ScatterTable load();

  [[nodiscard]] ScatterAlgorithm pick(std::int64_t ranks, std::int64_t ranks_per_node,
                                      std::int64_t bytes_per_rank) const;

private:
  struct Row {
    std::array<std::int64_t, 3> limits;
    ScatterAlgorithm algorithm;
  };
  std::vector<Row> rows_;
};

}  // namespace gridcache::detail
