#include <gridcache/report.hpp>

#include <fmt/format.h>

#include "base/json.hpp"
#include "base/text.hpp"
#include "config/option_table.hpp"
#include "grid/report/live_counters.hpp"

namespace gridcache {
namespace {

using namespace detail;

std::string_view transport_of(const Placement& placement) {
  return placement.transport ? keyword(*placement.transport) : "none";
}

std::string table_of(const LevelReport& report) {
  const Placement& placement = report.placement;
  const bool many = report.ranks.size() > 1;
  const std::string name = report.grid.empty() ? report.source : fmt::format("{} ({})", report.grid, report.source);
  std::string text = fmt::format("gridcache report: {}{}, {} rank{}\n", name,
                                 report.level > 0 ? fmt::format(", level {}", report.level) : "", report.ranks.size(),
                                 many ? "s" : "");
  const auto row = [&](std::string_view label, const auto& value) {
    text += fmt::format("  {:<17}{}\n", label, value);
  };
  const char* where =
      placement.shared || placement.transport || placement.store_bytes == 0 ? "on this node" : "in a private copy";
  row("storage", fmt::format("{}, {} {}", keyword(placement.storage), format_bytes(placement.store_bytes), where));
  row("transport", transport_of(placement));
  row("numa",
      fmt::format("{}, {} domain{}", keyword(placement.numa), placement.domains, placement.domains == 1 ? "" : "s"));
  if (!placement.block.empty())
    row("cache",
        fmt::format("{}, in blocks of {}", format_bytes(placement.cache_bytes), fmt::join(placement.block, " x ")));
  if (many) row("", fmt::format("{:>14}{:>14}{:>14}{:>12}", "sum", "min", "max", "worst rank"));
  for (const CounterSpread& spread : report.spreads) {
    const bool is_time = spread.name.starts_with("nano");
    const auto figure = [&](std::uint64_t count) {
      return is_time ? fmt::format("{:>14.6f}", 1e-9 * static_cast<double>(count)) : fmt::format("{:>14}", count);
    };
    row(spread.name.substr(is_time ? 4 : 0),
        figure(spread.sum) +
            (many ? fmt::format("{}{}{:>12}", figure(spread.min), figure(spread.max), spread.worst_rank) : ""));
  }
  for (const std::string& line : report.advice) text += fmt::format("  advice: {}\n", line);
  return text;
}

Json json_of(const std::vector<Counters>& all) {
  Json list = Json::array();
  for (const Counters& counters : all) {
    Json& object = list.emplace_back(Json{{"hits", counters.hits()}});
    for (const CounterEntry& entry : kCounterTable) object[std::string{entry.name}] = counters.*entry.member;
  }
  return list;
}

}  // namespace

std::string Report::table() const {
  std::string text;
  for (const LevelReport& level : levels) text += table_of(level);
  return text;
}

std::string Report::json() const {
  Json list = Json::array();
  for (const LevelReport& report : levels) {
    const Placement& placement = report.placement;
    Json job;
    for (const CounterSpread& spread : report.spreads)
      job[spread.name] = {
          {"sum", spread.sum}, {"min", spread.min}, {"max", spread.max}, {"worst_rank", spread.worst_rank}};
    list.push_back({{"grid", report.grid},
                    {"level", report.level},
                    {"source", report.source},
                    {"storage", keyword(placement.storage)},
                    {"transport", transport_of(placement)},
                    {"numa", keyword(placement.numa)},
                    {"domains", placement.domains},
                    {"block", placement.block},
                    {"store_bytes", placement.store_bytes},
                    {"shared", placement.shared},
                    {"cache_bytes", placement.cache_bytes},
                    {"job", job},
                    {"ranks", json_of(report.ranks)},
                    {"threads", json_of(report.threads)},
                    {"advice", report.advice}});
  }
  return to_text({{"levels", list}});
}

}  // namespace gridcache
