// Points in columns. That they give the bits of interleaved points is part of every check against the model.
#include <gridcache/grid.hpp>
#include "support/files.hpp"

namespace gridcache::test {
namespace {

using ::testing::ElementsAre;

TEST(Columns, AreAnyArraysOfDoublesOrMembersOfRecords) {
  const Grid grid = Grid::open(ramp(8, 8), {.outside = Outside::nan});
  const std::vector<double> xs{1, 2, 9};
  const std::array<double, 3> ys{3, 4, 5};
  std::vector<float> values(3);
  std::vector<Status> status(3);
  grid.sample({xs, ys}, values, status);
  EXPECT_THAT(values, ElementsAre(ramp_value(1, 3), ramp_value(2, 4), ::testing::IsNan()));
  EXPECT_THAT(status, ElementsAre(Status::ok, Status::ok, Status::outside));

  const std::array<double, 9> y_weight_x{7, -1, 0, 6, -1, 1, 5, -1, 2};
  grid.sample({Column{&y_weight_x[2], 3, 3}, Column{y_weight_x.data(), 3, 3}}, values);
  EXPECT_THAT(values, ElementsAre(ramp_value(0, 7), ramp_value(1, 6), ramp_value(2, 5)));
}

TEST(Columns, ThatDoNotFitAreRefused) {
  const Grid grid = Grid::open(ramp(8, 8));
  const std::vector<double> three{1, 2, 3}, two{1, 2}, none;
  std::vector<double> values(3);
  expect_error(ErrorKind::usage, "columns", [&] { grid.sample({three, three, three}, values); });
  expect_error(ErrorKind::usage, "columns", [&] { grid.sample(std::vector<Column>{}, values); });
  expect_error(ErrorKind::usage, "equally long", [&] { grid.sample({three, two}, values); });
  expect_error(ErrorKind::usage, "values", [&] { grid.sample({two, two}, values); });
  expect_error(ErrorKind::usage, "null", [&] { grid.sample({three, Column{nullptr, 3}}, values); });
  grid.sample({none, none}, std::span<double>{});
  EXPECT_EQ(grid.counters().accesses, 0);
}

}  // namespace
}  // namespace gridcache::test
