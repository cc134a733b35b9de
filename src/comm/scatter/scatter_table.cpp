#include "comm/scatter/scatter_table.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "built_in_scatter_table.hpp"

namespace gridcache {
namespace {

constexpr std::array kNames{"auto", "direct", "binomial", "two_level_direct", "two_level_binomial"};

}  // namespace

std::string_view name_of(ScatterAlgorithm algorithm) { return kNames.at(static_cast<std::size_t>(algorithm)); }

namespace detail {

ScatterTable::ScatterTable(std::string_view text, std::string_view source) {
  const std::vector<std::string> names(kNames.begin() + 1, kNames.end());
  text = without_byte_order_mark(text);
  for (std::size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    const auto words = split(line.substr(0, line.find('#')), " \t,");
    if (words.empty()) continue;
    Row row{};
    if (words.size() != row.limits.size() + 1)
      fail(ErrorKind::option, "{}:{}: a row is: ranks, ranks per node, bytes per rank, algorithm", source, number);
    for (std::size_t n = 0; n < row.limits.size(); ++n) {
      row.limits[n] = words[n] == "*" ? std::numeric_limits<std::int64_t>::max() : parse_integer(words[n]).value_or(-1);
      if (row.limits[n] < 0) fail(ErrorKind::option, "{}:{}: '{}' is neither * nor a count", source, number, words[n]);
    }
    try {
      row.algorithm = static_cast<ScatterAlgorithm>(choose("algorithm", words.back(), names) + 1);
    } catch (const Error& error) {
      fail(ErrorKind::option, "{}:{}: {}", source, number, error.what());
    }
    rows_.push_back(row);
  }
}

ScatterTable ScatterTable::load() {
  static const ScatterTable built_in{kBuiltInScatterTable, "the built-in scatter table"};
  const char* path = std::getenv("GRIDCACHE_SCATTER_TABLE");
  if (path == nullptr || *path == '\0') return built_in;
  ScatterTable table{read_small_file(path), path};
  table.rows_.insert(table.rows_.end(), built_in.rows_.begin(), built_in.rows_.end());
  return table;
}

ScatterAlgorithm ScatterTable::pick(std::int64_t ranks, std::int64_t ranks_per_node,
                                    std::int64_t bytes_per_rank) const {
  for (const Row& row : rows_)
    if (ranks <= row.limits[0] && ranks_per_node <= row.limits[1] && bytes_per_rank <= row.limits[2])
      return row.algorithm;
  return ScatterAlgorithm::direct;
}

}  // namespace detail
}  // namespace gridcache
