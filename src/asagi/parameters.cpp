#include "asagi/parameters.hpp"

#include <algorithm>

#include <gridcache/collective.hpp>
#include <utility>
#include "base/fail.hpp"
#include "base/text.hpp"

namespace gridcache::compat {
namespace {

using namespace detail;

std::int64_t whole_number(std::string_view value, bool (*allowed)(std::int64_t), const char* needed) {
  const auto number = parse_integer(trim(value));
  if (!number || !allowed(*number)) fail(ErrorKind::option, "'{}' is not {}", value, needed);
  return *number;
}

bool is_linear(std::string_view value) { return choose("value", value, {"NEAREST", "LINEAR"}) == 1; }

}  // namespace

std::string Parameters::set(std::string_view name, std::string_view value, unsigned level) {
  const std::pair key{fold(name), level};
  const bool is_global = is_one_of(key.first, {"grid", "mpi_communication", "numa_communication", "value_position",
                                               "time_dimension", "decode", "interpolation"});
  if (is_global && level > 0) return "";  // as in ASAGI, and some clients set everything on every level
  bad_values_.erase(key);
  try {
    if (apply(key.first, value, levels_[level])) return "";
  } catch (const Error& error) {
    return bad_values_[key] = fmt::format("the parameter {}: {}", name, error.what());
  }
  const std::vector<std::string> names{"GRID",           "MPI_COMMUNICATION", "NUMA_COMMUNICATION", "VALUE_POSITION",
                                       "TIME_DIMENSION", "VARIABLE",          "BLOCK_SIZE_0",       "CACHE_SIZE",
                                       "DECODE",         "INTERPOLATION",     "CACHE_HAND_SPREAD"};
  return fmt::format("the parameter '{}' is unknown, and ignored; {}", name, suggest(name, names));
}

bool Parameters::apply(const std::string& name, std::string_view value, PerLevel& level) {
  constexpr std::string_view kBlockSize = "block_size_";
  const std::int64_t axis =
      name.starts_with(kBlockSize) ? parse_integer(name.substr(kBlockSize.size())).value_or(-1) : -1;
  if (name == "grid") {
    common_.storage = std::array{Storage::loaded, Storage::on_demand,
                                 Storage::direct}[choose("value", value, {"FULL", "CACHE", "PASS_THROUGH"})];
  } else if (name == "mpi_communication") {
    uses_communicator_ = choose("value", value, {"OFF", "WINDOW", "THREAD"}) != 0;
  } else if (name == "numa_communication") {
    common_.numa = choose("value", value, {"OFF", "ON", "CACHE"}) == 0 ? Numa::off : Numa::place;
  } else if (name == "value_position") {
    common_.registration =
        choose("value", value, {"CELL_CENTERED", "VERTEX_CENTERED"}) == 0 ? Registration::cell : Registration::node;
  } else if (name == "decode") {
    common_.decode = choose("value", value, {"OFF", "ON"}) == 1;
  } else if (name == "interpolation") {
    interpolates_ = is_linear(value);
  } else if (name == "time_dimension") {
    time_dimension_ = whole_number(value, [](std::int64_t n) { return n >= -1; }, "-1 or a coordinate's number");
  } else if (name == "variable") {
    level.variable = value;
  } else if (name == "cache_size") {
    level.cache_blocks = whole_number(value, [](std::int64_t n) { return n >= 0; }, "a number of blocks");
  } else if (axis >= 0) {
    const std::int64_t edge = whole_number(value, [](std::int64_t) { return true; }, "a whole number");
    if (axis < std::ssize(level.block_edges)) level.block_edges[static_cast<std::size_t>(axis)] = edge == 0 ? 64 : edge;
  } else if (name == "cache_hand_spread") {
    whole_number(value, [](std::int64_t) { return true; }, "a whole number");  // our eviction has no hands
  } else {
    return false;
  }
  return true;
}

Options Parameters::options(unsigned level) const {
  Options options = common_;
  options.variables = {of(level).variable};
  return options;
}

bool Parameters::interpolates(std::string_view from_environment) const try {
  return trim(from_environment).empty() ? interpolates_ : is_linear(from_environment);
} catch (const Error& error) {
  fail(ErrorKind::option, "GRIDCACHE_ASAGI_INTERPOLATION: {}", error.what());
}

void Parameters::fit_to(const GridDescription& grid, unsigned level, Options& options) const {
  const PerLevel given = of(level);
  if (time_dimension_ < 0 && !given.cache_blocks) return;
  auto block_bytes = static_cast<double>(grid.cell_bytes);
  for (std::size_t d = 0; d < grid.axes.size(); ++d) {
    const bool is_time = std::cmp_equal(d, time_dimension_);
    const std::int64_t edge = is_time ? 1 : given.block_edges[d];
    block_bytes *= static_cast<double>(edge < 0 ? grid.axes[d].size : std::min(edge, grid.axes[d].size));
    options.block.push_back(is_time ? 1 : 0);
  }
  if (!given.cache_blocks) return;
  const auto domains = static_cast<double>(options.numa == Numa::off ? 1 : process_domain_count());
  options.cache = static_cast<std::uint64_t>(
      std::clamp(block_bytes * static_cast<double>(*given.cache_blocks) * domains, 1.0, 0x1p60));
}

}  // namespace gridcache::compat
