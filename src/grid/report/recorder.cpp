#include "grid/report/recorder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>

#include "base/index_box.hpp"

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

  void add(std::shared_ptr<const Recorder> recorder) {
    const std::scoped_lock lock{mutex_};
    recorders_.push_back(std::move(recorder));
  }

  /// One, or all if `which` is null.
  void print(const void* which) {
    const std::scoped_lock lock{mutex_};
    std::erase_if(recorders_, [&](const auto& recorder) {
      if (which != nullptr && recorder.get() != which) return false;
      std::fputs(Report{{recorder->report({recorder->summary()})}}.table().c_str(), stderr);
      return true;
    });
  }

private:
  std::mutex mutex_;
  std::vector<std::shared_ptr<const Recorder>> recorders_;
};

CounterSpread spread_of(std::string_view name, const std::vector<Counters>& ranks, auto&& read, bool more_is_worse) {
  const auto least = std::ranges::min_element(ranks, {}, read), most = std::ranges::max_element(ranks, {}, read);
  CounterSpread spread{std::string{name}, 0, read(*least), read(*most),
                       static_cast<int>((more_is_worse ? most : least) - ranks.begin())};
  for (const Counters& rank : ranks) spread.sum += read(rank);
  return spread;
}

std::vector<std::string> advise(const RecordedLevel& level, const Counters& total, std::uint64_t cache_wanted_bytes) {
  std::vector<std::string> advice;
  if (cache_wanted_bytes > 0)
    advice.push_back(fmt::format("the cache thrashes; set cache to {} MiB",
                                 divide_up(static_cast<std::int64_t>(cache_wanted_bytes), 1 << 20)));
  if (total.unbound_threads > 0)
    advice.push_back(fmt::format(
        "{} threads can move between NUMA domains; bind them (OMP_PROC_BIND, or mpirun --bind-to), or set numa to off",
        total.unbound_threads));
  if (total.outside > 0 && level.outside == Outside::clamp)
    advice.push_back(
        fmt::format("{} points lay outside and were clamped; set outside to error to see the first", total.outside));
  if (total.file_loads > 0 && level.placement.transport)
    advice.emplace_back(
        "cells of other nodes were read from the file; with MPI_THREAD_MULTIPLE, set transport to messages");
  return advice;
}

}  // namespace

void Recorder::add_thread(std::uint32_t slot, std::shared_ptr<Counters> counters) {
  const std::scoped_lock lock{mutex_};
  threads_.emplace(slot, std::move(counters));
}

std::map<std::uint32_t, Counters> Recorder::thread_counters() const {
  const std::scoped_lock lock{mutex_};
  std::map<std::uint32_t, Counters> all;
  for (const auto& [slot, live] : threads_) all.emplace(slot, snapshot(*live));
  return all;
}

RankSummary Recorder::summary() const {
  const Placement& placement = level_.placement;
  RankSummary summary{level_.at_open};
  Counters& sum = summary.counters;
  if (background_) sum += snapshot(*background_);
  for (const auto& [slot, thread] : thread_counters()) sum += thread;
  const std::uint64_t fetches = sum.numa_copies + sum.mpi_transfers + sum.file_loads;
  const std::uint64_t blocks = std::min(sum.distinct_blocks, level_.block_count);  // too many, where threads overlap
  const std::uint64_t wanted = blocks * level_.cache_per_block;
  // With a margin, since the count of blocks is an estimate.
  if (placement.storage != Storage::direct && fetches > 2 * blocks && wanted > placement.cache_bytes)
    summary.cache_wanted_bytes = wanted + wanted / 4;
  return summary;
}

LevelReport Recorder::report(const std::vector<RankSummary>& ranks) const {
  LevelReport report{level_.grid, level_.level, level_.source, level_.placement};
  for (const auto& [slot, thread] : thread_counters()) report.threads.push_back(thread);
  for (const RankSummary& rank : ranks) report.total += report.ranks.emplace_back(rank.counters);
  report.spreads.push_back(spread_of("hits", report.ranks, [](const Counters& rank) { return rank.hits(); }, false));
  for (const CounterEntry& entry : kCounterTable)
    report.spreads.push_back(
        spread_of(entry.name, report.ranks, [&](const Counters& rank) { return rank.*entry.member; }, true));
  report.advice =
      advise(level_, report.total, std::ranges::max(ranks, {}, &RankSummary::cache_wanted_bytes).cache_wanted_bytes);
  return report;
}

std::shared_ptr<void> report_at_end(std::shared_ptr<const Recorder> recorder) {
  DueReports::instance().add(recorder);
  return {nullptr, [recorder = std::move(recorder)](void*) { DueReports::instance().print(recorder.get()); }};
}

}  // namespace gridcache::detail
