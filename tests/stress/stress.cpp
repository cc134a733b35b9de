// Opens, reads and closes random grids for SECONDS, from several threads of every rank, with tiny caches and every
// transport that works here. It checks every value, and that memory stays flat, but for what netCDF itself loses.
// The first 30% of the run let MPI's own pools fill, which takes up to half a minute. Usage: stress SECONDS
#include <malloc.h>
#include <netcdf.h>

#include <deque>
#include <fstream>
#include <map>
#include <thread>

#include <gridcache/mpi.hpp>
#include "base/stopwatch.hpp"
#include "config/option_table.hpp"
#include "support/files.hpp"
#include "support/model.hpp"
#include "support/world.hpp"

namespace gridcache::test {
namespace {

struct Usage {
  double resident_mebibytes = 0;
  std::ptrdiff_t descriptors = 0;
  std::ptrdiff_t mappings = 0;

  static Usage now() {
    malloc_trim(0);
    double size = 0, resident = 0;
    std::ifstream{"/proc/self/statm"} >> size >> resident;
    std::ifstream maps{"/proc/self/maps"};
    return {resident * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20),
            std::distance(std::filesystem::directory_iterator{"/proc/self/fd"}, {}),
            std::count(std::istreambuf_iterator{maps}, {}, '\n')};
  }
};

class Stress {
public:
  Stress() {
    for (std::uint64_t seed = 0; seed < 21; ++seed)
      files_.push_back(shared_file([&, &model = models_.emplace_back(seed)] { return model.write(); }));
  }

  /// Several grids are open at once, and their lives overlap.
  void run(double seconds) {
    for (const detail::Stopwatch watch; on_all_ranks(watch.seconds() < seconds);) {
      open_next();
      if (open_.size() < 3) continue;
      read_all();
      close_oldest();
    }
    while (!open_.empty()) close_oldest();
  }

  /// netCDF 4.9.0 itself loses memory each time that any program opens a netCDF-4 file. This measures how much.
  [[nodiscard]] double bytes_that_netcdf_loses_per_open() const {
    constexpr int kRounds = 20;
    const auto heap_after_opening = [&] {
      for (int round = 0; round < kRounds; ++round)
        for (const auto& file : files_) {
          int id = 0;
          EXPECT_EQ(nc_open(file.c_str(), NC_NOWRITE, &id), NC_NOERR);
          EXPECT_EQ(nc_close(id), NC_NOERR);
        }
      return static_cast<double>(mallinfo2().uordblks);
    };
    const double before = heap_after_opening();
    return (heap_after_opening() - before) / static_cast<double>(kRounds * files_.size());
  }

  [[nodiscard]] std::uint64_t grids() const { return rounds_; }

  void print() const {
    for (const auto& [way, counters] : totals_)
      if (world_rank() == 0)
        std::printf("%-24s %12lu accesses %10lu transfers %10lu loads %10lu copies %10lu evictions\n", way.c_str(),
                    counters.accesses, counters.mpi_transfers, counters.file_loads, counters.sibling_copies,
                    counters.evictions);
    if (world_rank() == 0) std::printf("%lu grids\n", rounds_);
  }

private:
  static bool on_all_ranks(bool mine) {
    MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_CXX_BOOL, MPI_LAND, MPI_COMM_WORLD);
    return mine;
  }

  void open_next() {
    constexpr std::array kStorages{Storage::distributed, Storage::distributed, Storage::replicated,
                                   Storage::distributed, Storage::on_demand};
    const std::size_t which = random_() % models_.size();
    Options options = models_[which].tuned(kStorages[rounds_ % kStorages.size()], rounds_);
    options.transport = std::array{Transport::rma, Transport::messages, Transport::file}[rounds_ % 3];
    if (!transport_works(options.transport)) options.transport = Transport::automatic;
    options.readers = random_() % 4 == 0 ? 1 : 0;
    open_.emplace_back(mpi::open(MPI_COMM_WORLD, files_[which], options), which);
    ++rounds_;
  }

  void read_all() const {
    const auto read = [&](std::uint64_t thread) {
      for (const auto& [grid, which] : open_)
        models_[which].check(grid, 16 * rounds_ + 4 * thread + static_cast<std::uint64_t>(world_rank()));
    };
    const std::array others{std::jthread{read, 1}, std::jthread{read, 2}};
    read(0);
  }

  void close_oldest() {
    Grid& grid = open_.front().first;
    std::string way{detail::keyword(grid.placement().storage)};
    if (const auto transport = grid.placement().transport) way += ", " + std::string{detail::keyword(*transport)};
    totals_[way] += mpi::counters(MPI_COMM_WORLD, grid);
    grid.close();
    open_.pop_front();
  }

  std::vector<Model> models_;
  std::vector<std::filesystem::path> files_;
  std::deque<std::pair<Grid, std::size_t>> open_;
  std::mt19937_64 random_{1};  ///< the same on all ranks
  std::uint64_t rounds_ = 0;
  std::map<std::string, Counters> totals_;
};

constexpr int kParts = 10, kWarmUpParts = 3;

/// After each part of the run.
std::vector<Usage> usage;

TEST(Stress, EveryValueIsRight) {
  const auto& arguments = ::testing::internal::GetArgvs();
  ASSERT_EQ(arguments.size(), 2) << "usage: stress SECONDS";
  mallopt(M_ARENA_MAX, 1);  // malloc_trim leaves the ends of other arenas, megabytes that come and go
  Stress stress;
  const double lost_per_open = stress.bytes_that_netcdf_loses_per_open();
  for (int part = 0; part < kParts; ++part) {
    stress.run(std::stod(arguments[1]) / kParts);
    Usage& now = usage.emplace_back(Usage::now());
    const double lost_mebibytes = lost_per_open * static_cast<double>(stress.grids()) / (1 << 20);
    std::printf("rank %d, part %d: %.1f MiB, of which netCDF lost %.1f; %td descriptors, %td mappings\n", world_rank(),
                part, now.resident_mebibytes, lost_mebibytes, now.descriptors, now.mappings);
    now.resident_mebibytes -= lost_mebibytes;
    std::fflush(stdout);
  }
  stress.print();
}

TEST(Stress, MemoryStaysFlat) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "a sanitizer's own memory grows";
#endif
  ASSERT_EQ(usage.size(), kParts);
  const Usage &warm = usage[kWarmUpParts - 1], &last = usage.back();
  // Single readings rise and fall by a tenth, and a leak lifts the low ones too. It may add a tenth after the warm-up.
  constexpr int kReadings = 3, kFirst = kWarmUpParts - 1, kLater = kParts - kReadings;
  const auto lowest_from = [](int part) {
    return std::ranges::min(std::span{usage}.subspan(part, kReadings), {}, &Usage::resident_mebibytes)
        .resident_mebibytes;
  };
  EXPECT_LE(lowest_from(kLater), (1 + 0.1 * (kLater - kFirst) / (kParts - kWarmUpParts)) * lowest_from(kFirst));
  EXPECT_LE(last.descriptors, warm.descriptors + 8);
  EXPECT_LE(last.mappings, warm.mappings + 32);
}

}  // namespace
}  // namespace gridcache::test
