#include "grid/report.hpp"

#include <fmt/format.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "base/text.hpp"
#include "config/option_table.hpp"
#include "grid/tally.hpp"

namespace gridcache::detail {
namespace {

class DueReports {
public:
  static DueReports& instance() {
    static auto* const due = [] {  // never destroyed: static grids may end after the handler has run
      std::atexit([] { instance().print(nullptr); });
      return new DueReports;
    }();
    return *due;
  }

  void add(std::shared_ptr<const Ledger> ledger) {
    const std::lock_guard lock{mutex_};
    ledgers_.push_back(std::move(ledger));
  }

  /// One, or all if `which` is null.
  void print(const void* which) {
    const std::lock_guard lock{mutex_};
    std::erase_if(ledgers_, [&](const auto& ledger) {
      if (which != nullptr && ledger.get() != which) return false;
      std::fputs(format_report(*ledger, ledger->threads.total(), 1).c_str(), stderr);
      return true;
    });
  }

private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Ledger>> ledgers_;
};

}  // namespace

std::string format_report(const Ledger& ledger, const Counters& counters, int ranks) {
  const Placement& placement = ledger.placement;
  std::string text = fmt::format("gridcache report: {}, {} rank{}\n", ledger.title, ranks, ranks == 1 ? "" : "s");
  const auto row = [&](std::string_view name, const auto& value) { text += fmt::format("  {:<16}{}\n", name, value); };
  row("storage", keyword(placement.storage));
  row("transport", placement.transport ? keyword(*placement.transport) : "none");
  row("numa", keyword(placement.numa));
  row("block", placement.block.empty() ? "none" : fmt::to_string(fmt::join(placement.block, " x ")));
  row("store", format_bytes(placement.store_bytes));
  row("cache", format_bytes(placement.cache_bytes));
  row("seconds_opening", fmt::format("{:.6f}", placement.open_seconds));
  row("seconds_waited", fmt::format("{:.6f}", counters.seconds_waited()));
  row("hits", counters.hits());
  for (const CounterEntry& entry : kCounterTable)
    if (entry.member != &Counters::nanoseconds_waited) row(entry.name, counters.*entry.member);
  return text;
}

std::shared_ptr<void> report_at_end(std::shared_ptr<const Ledger> ledger) {
  DueReports::instance().add(ledger);
  return {nullptr, [ledger = std::move(ledger)](void*) { DueReports::instance().print(ledger.get()); }};
}

}  // namespace gridcache::detail
