// Needs 5 GiB, so it runs only on request: mpirun -np 2 mpi_tests --gtest_also_run_disabled_tests
// --gtest_filter='*FullSize*'
#include <gtest/gtest.h>

#include <numeric>

#include "comm/remote/remote_memory.hpp"
#include "support/world.hpp"

namespace gridcache::test {
namespace {

using namespace detail;

TEST(Transfers, DISABLED_AtFullSize) {
  constexpr std::int64_t kCount = (std::int64_t{1} << 28) + 12'345'678;  // of 8 bytes each
  for (const bool by_window : {true, false}) {
    std::vector<std::int64_t> numbers(kCount);
    const bool owns = world_rank() == 1;
    if (owns) std::ranges::iota(numbers, 0);
    const auto bytes = std::as_writable_bytes(std::span{numbers});
    auto comm = Communicator::duplicate(MPI_COMM_WORLD, "test");
    const auto memory = by_window ? offer_window(std::move(comm), bytes, 8) : offer_messages(std::move(comm), bytes, 8);
    ASSERT_NE(memory, nullptr);
    if (!owns) memory->read(std::array{RemoteRun{1, 0, kCount, bytes.data()}}, 1);
    memory->close();
    for (std::int64_t i = 0; i < kCount; ++i)
      if (numbers[static_cast<std::size_t>(i)] != i) FAIL() << "element " << i;
  }
}

}  // namespace
}  // namespace gridcache::test
