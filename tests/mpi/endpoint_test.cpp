#include <numeric>
#include <random>

#include <gridcache/scatter.hpp>
#include "comm/mpi/transfer_limit.hpp"
#include "comm/scatter/scatter_table.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace gridcache::test {
namespace {

std::vector<int> numbers(std::size_t count, int first) {
  std::vector<int> all(count);
  std::ranges::iota(all, first);
  return all;
}

std::vector<int> gathered(const Endpoint& endpoint, int mine) {
  std::vector<int> all(static_cast<std::size_t>(endpoint.size()));
  endpoint.allgather(std::array{mine}, all);
  return all;
}

TEST(KernelEndpoints, MessagesMatchByTagAndKeepTheirOrder) {
  on_endpoints([](const Endpoint& self) {
    const int next = (self.rank() + 1) % self.size(), last = (self.rank() + self.size() - 1) % self.size();
    const std::array<std::size_t, 4> sizes{0, 3, 2048, 5};
    for (int n = 0; n < 4; ++n) self.send(numbers(sizes[n], self.rank() + n), next, n % 2);
    for (const int n : {1, 3, 0, 2}) {
      std::vector<int> got(3000);
      got.resize(self.receive(got, last, n % 2) / sizeof(int));
      EXPECT_EQ(got, numbers(sizes[n], last + n));
    }
    self.send(numbers(2, 0), next);
    expect_error(ErrorKind::usage, "8 bytes arrived where at most 4",
                 [&] { self.receive(std::array<int, 1>{}, last); });
    expect_error(ErrorKind::usage, "no rank", [&] { self.send(sizes, self.size()); });
  });
}

TEST(KernelEndpoints, BroadcastAllgatherAndBarrier) {
  const std::size_t limit = std::exchange(detail::largest_transfer_bytes, 40'000);
  std::atomic<int> arrived = 0;
  on_endpoints([&](const Endpoint& self) {
    ++arrived;
    self.barrier();
    EXPECT_EQ(arrived, threads_here());
    for (int root = 0; root < self.size(); ++root) {
      const std::size_t count = std::array{1, 10'000, 100'001}[root % 3];
      std::vector<int> data = numbers(count, self.rank());
      self.broadcast(data, root);
      EXPECT_EQ(data, numbers(count, root));
    }
    EXPECT_EQ(gathered(self, self.rank()), numbers(self.size(), 0));
  });
  detail::largest_transfer_bytes = limit;
}

TEST(KernelEndpoints, SplitConnectAndMergeForRandomGroups) {
  on_endpoints([](const Endpoint& self) {
    for (unsigned seed = 0; seed < 6; ++seed) {
      std::mt19937 random{seed};
      std::vector<int> order = numbers(self.size(), 0);
      if (seed > 1) std::shuffle(order.begin(), order.end(), random);  // else the groups hardly share a process
      const auto cut = order.begin() + 1 + random() % (order.size() - 1);
      const std::array groups{std::vector(order.begin(), cut), std::vector(cut, order.end())};
      const auto place = std::ranges::find(order, self.rank());
      const int side = place < cut ? 0 : 1;
      const Endpoint own = self.split(side, static_cast<int>(place - order.begin())).value();
      EXPECT_EQ(gathered(own, self.rank()), groups[side]);

      const InterEndpoint between = own.connect(own.size() - 1, self, groups[1 - side].back(), 7);
      ASSERT_EQ(between.remote_size(), groups[1 - side].size());
      between.send(std::array{self.rank()}, 0);
      for (int from = 0; own.rank() == 0 && from < between.remote_size(); ++from) {
        std::array<int, 1> got{};
        between.receive(got, from);
        EXPECT_EQ(got[0], groups[1 - side][from]);
      }
      EXPECT_EQ(gathered(between.merge(side == 1), self.rank()), order);
      EXPECT_EQ(gathered(between.merge(side == 0), self.rank()).front(), groups[1].front());
      EXPECT_EQ(gathered(between.merge(true), self.rank()).front(), std::min(groups[0].front(), groups[1].front()));
    }
    EXPECT_FALSE(self.split(-1, 0).has_value());
  });
}

void check_scatters(const Endpoint& self) {
  const NodeBuffer shared{self, std::size_t{300'000} * self.size()};
  for (unsigned seed = 0; seed < 15; ++seed) {
    std::mt19937 random{seed};
    const auto root = static_cast<int>(random() % self.size());
    std::vector<std::size_t> counts(self.size());
    for (std::size_t& count : counts) count = random() % 4 == 0 ? 0 : random() % (seed == 4 ? 300'000 : 9000);
    std::vector<std::byte> source(std::accumulate(counts.begin(), counts.end(), std::size_t{0}));
    for (std::byte& byte : source) byte = static_cast<std::byte>(random());
    const auto start = source.begin() + std::accumulate(counts.begin(), counts.begin() + self.rank(), std::size_t{0});
    const std::vector expected(start, start + counts[self.rank()]);
    const bool is_root = self.rank() == root, in_place = is_root && seed % 2 == 1;
    if (!is_root) source.clear();

    Scatter scatter{self, counts, root, static_cast<ScatterAlgorithm>(seed % 5)};
    for (const bool from_shared : {false, true, false}) {
      std::vector<std::byte> mine(in_place ? 0 : expected.size());
      if (from_shared) std::ranges::copy(source, shared.bytes().begin());
      from_shared ? scatter.run(shared, mine) : scatter.run(source, mine);
      if (from_shared) std::fill_n(shared.bytes().begin(), source.size(), std::byte{0});  // all have copied by now
      EXPECT_TRUE(in_place || mine == expected) << "seed " << seed;
    }
  }
}

TEST(KernelScatter, EveryAlgorithmOverProcesses) { check_scatters(Endpoint::of(MPI_COMM_WORLD)); }

TEST(KernelScatter, EveryAlgorithmOverThreadsDealtRoundRobin) {
  on_endpoints([](const Endpoint& self) { check_scatters(self.split(0, self.rank() % 3).value()); });
}

TEST(KernelScatter, RanksThatDisagreeGetAnError) {
  on_endpoints([](const Endpoint& self) {
    const std::vector<std::size_t> counts(self.size(), 1);
    expect_error(ErrorKind::usage, "disagree on the scatter: root 1",
                 [&] { Scatter(self, counts, self.rank() == 1 ? 1 : 0); });
    expect_error(ErrorKind::usage, "disagree",
                 [&] { Scatter(self, std::vector<std::size_t>(self.size(), self.rank()), 0); });
    expect_error(ErrorKind::usage, "no rank -1", [&] { Scatter(self, counts, -1); });
  });
}

TEST(KernelScatter, TheTablePicksTheAlgorithm) {
  const detail::ScatterTable table{"\xEF\xBB\xBF# limits\r\n4 * 100 Binomial\r\n* 2 * two-level-direct # rest\r\n",
                                   "t"};
  EXPECT_EQ(table.pick(4, 4, 100), ScatterAlgorithm::binomial);
  EXPECT_EQ(table.pick(4, 2, 101), ScatterAlgorithm::two_level_direct);
  expect_error(ErrorKind::option, "t:2: unknown algorithm 'binomal'",
               [] { detail::ScatterTable("\n1 1 1 binomal", "t"); });
  const ScopedVariable tuned{"GRIDCACHE_SCATTER_TABLE", write_text("* * * two_level_binomial", ".txt").c_str()};
  EXPECT_EQ(Scatter(Endpoint::of(MPI_COMM_WORLD), std::vector<std::size_t>(world_size()), 0).algorithm(),
            ScatterAlgorithm::two_level_binomial);
}

}  // namespace
}  // namespace gridcache::test
