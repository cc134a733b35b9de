#include "grid/report/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "grid/report/tally.hpp"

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
      std::fputs(Report{{ledger->report({ledger->summary()})}}.table().c_str(), stderr);
      return true;
    });
  }

private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Ledger>> ledgers_;
};

CounterSpread spread_of(std::string_view name, const std::vector<Counters>& ranks, auto&& read, bool more_is_worse) {
  const auto least = std::ranges::min_element(ranks, {}, read), most = std::ranges::max_element(ranks, {}, read);
  CounterSpread spread{std::string{name}, 0, read(*least), read(*most),
                       static_cast<int>((more_is_worse ? most : least) - ranks.begin())};
  for (const Counters& rank : ranks) spread.sum += read(rank);
  return spread;
}

std::vector<std::string> advise(const Ledger& ledger, const Counters& total, std::uint64_t cache_wanted_bytes) {
  std::vector<std::string> advice;
  if (cache_wanted_bytes > 0)
    advice.push_back(fmt::format("the cache thrashes; set cache to {} MiB",
                                 divide_up(static_cast<std::int64_t>(cache_wanted_bytes), 1 << 20)));
  if (total.unbound_threads > 0)
    advice.push_back(fmt::format(
        "{} threads can move between NUMA domains; bind them (OMP_PROC_BIND, or mpirun --bind-to), or set numa to off",
        total.unbound_threads));
  if (total.outside > 0 && ledger.outside == Outside::clamp)
    advice.push_back(
        fmt::format("{} points lay outside and were clamped; set outside to error to see the first", total.outside));
  if (total.file_loads > 0 && ledger.placement.transport)
    advice.emplace_back(
        "cells of other nodes were read from the file; with MPI_THREAD_MULTIPLE, set transport to messages");
  return advice;
}

}  // namespace

RankSummary Ledger::summary() const {
  RankSummary summary{at_open};
  const auto each = threads.counters();
  const auto sharing = std::max<std::uint64_t>(each.size(), static_cast<std::uint64_t>(placement.threads));
  for (const auto& [slot, thread] : each) {
    summary.counters += thread;
    const std::uint64_t fetches = thread.numa_copies + thread.sibling_copies + thread.mpi_transfers + thread.file_loads;
    const std::uint64_t wanted = thread.distinct_blocks * cache_per_block * sharing;
    // With a margin, since the count of blocks is an estimate.
    if (placement.storage != Storage::direct && fetches > 2 * thread.distinct_blocks && wanted > placement.cache_bytes)
      summary.cache_wanted_bytes = std::max(summary.cache_wanted_bytes, wanted + wanted / 4);
  }
  return summary;
}

LevelReport Ledger::report(const std::vector<RankSummary>& ranks) const {
  LevelReport report{grid, level, source, placement};
  for (const auto& [slot, thread] : threads.counters()) report.threads.push_back(thread);
  for (const RankSummary& rank : ranks) report.total += report.ranks.emplace_back(rank.counters);
  report.spreads.push_back(spread_of(
      "hits", report.ranks, [](const Counters& rank) { return rank.hits(); }, false));
  for (const CounterEntry& entry : kCounterTable)
    report.spreads.push_back(spread_of(
        entry.name, report.ranks, [&](const Counters& rank) { return rank.*entry.member; }, true));
  report.advice =
      advise(*this, report.total, std::ranges::max(ranks, {}, &RankSummary::cache_wanted_bytes).cache_wanted_bytes);
  return report;
}

std::shared_ptr<void> report_at_end(std::shared_ptr<const Ledger> ledger) {
  DueReports::instance().add(ledger);
  return {nullptr, [ledger = std::move(ledger)](void*) { DueReports::instance().print(ledger.get()); }};
}

}  // namespace gridcache::detail
