// What `Model` expects of a grid's calls.
#include <latch>
#include <thread>

#include "support/files.hpp"
#include "support/model.hpp"

namespace gridcache::test {
namespace {

bool near(double got, double wanted, double slack) {
  return std::isnan(wanted) ? std::isnan(got) : std::abs(got - wanted) <= slack;
}

void check_small_batches(const Grid& grid, std::span<const double> points, const std::vector<double>& values,
                         const std::vector<Status>& status) {
  const std::size_t dimensions = grid.dimensions(), fields = grid.fields().size();
  std::vector<double> in_batches(values.size(), -1);
  std::vector<Status> statuses = status;
  for (std::size_t first = 0, n = 0; first < status.size(); ++n) {
    const std::size_t size = std::min(std::array<std::size_t, 7>{1, 1, 2, 5, 8, 11, 24}[n % 7], status.size() - first);
    const std::span told = std::span{statuses}.subspan(first, n % 2 == 0 ? 0 : size);
    // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): no lookup gives it
    std::ranges::fill(told, Status{99});
    grid.sample(points.subspan(first * dimensions, size * dimensions),
                std::span{in_batches}.subspan(first * fields, size * fields), told);
    first += size;
  }
  EXPECT_TRUE(same_bits(in_batches, values));
  EXPECT_EQ(statuses, status);
}

/// The columns take turns to be packed, to run backwards, and to lie among the other coordinates.
void check_columns(const Grid& grid, std::span<const double> points, const std::vector<double>& values,
                   const std::vector<Status>& status) {
  const std::size_t dimensions = grid.dimensions(), count = status.size();
  std::vector<std::vector<double>> copies(dimensions);
  std::vector<Column> columns;
  for (std::size_t d = 0; d < dimensions; ++d) {
    for (std::size_t p = 0; p < count; ++p) copies[d].push_back(points[p * dimensions + d]);
    if (d % 3 == 1) std::ranges::reverse(copies[d]);
    const Column backwards{&copies[d].back(), count, -1};
    const Column among{&points[d], count, static_cast<std::ptrdiff_t>(dimensions)};
    columns.push_back(std::array{Column{copies[d]}, backwards, among}[d % 3]);
  }
  std::vector<double> from_columns(values.size(), -1);
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
  std::vector<Status> statuses(count, Status{99});
  grid.sample(columns, from_columns, statuses);
  EXPECT_TRUE(same_bits(from_columns, values));
  EXPECT_EQ(statuses, status);
}

}  // namespace

std::vector<Model::Point> Model::checked_points(std::uint64_t seed) const {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  const std::size_t most = compound_ ? 30 : 600;  // each read of a compound has HDF5 allocate a mebibyte, slow here
#else
  const std::size_t most = 600;
#endif
  return points(1 + seed * 37 % most, seed);
}

std::vector<double> Model::check(const Grid& grid, std::uint64_t seed) const {
  const std::vector<Point> all = checked_points(seed);
  auto values = check_every_driver(grid, all, [&](std::size_t p, std::span<const double> got, Status status) {
    return matches(expected(all[p].coordinates), got, status, tolerance()) ||
           matches(expected(all[p].rounded), got, status, tolerance());
  });
  check_read(grid, seed);
  return values;
}

std::vector<double> Model::first_lookups(const Grid& grid, std::uint64_t seed) const {
  const std::vector<Point> all = checked_points(seed);
  const std::size_t fields = fields_.size();
  std::vector<double> values(all.size() * fields);
  std::latch all_done{std::ssize(all)};  // a thread that has ended would pass its state on to the next
  std::vector<std::jthread> threads;
  threads.reserve(all.size());
  for (std::size_t p = 0; p < all.size(); ++p)
    threads.emplace_back([&, p] {
      grid.at(all[p].coordinates, std::span{&values[p * fields], fields});
      all_done.arrive_and_wait();
    });
  threads.clear();
  return values;
}

bool matches(const Model::Expected& wanted, std::span<const double> values, Status status, double tolerance) {
  return status == wanted.status &&
         std::ranges::equal(values, wanted.values, [&](double a, double b) { return near(a, b, tolerance); });
}

std::vector<double> check_every_driver(
    const Grid& grid, const std::vector<Model::Point>& points,
    const std::function<bool(std::size_t, std::span<const double>, Status)>& accepts) {
  const std::size_t count = points.size(), fields = grid.fields().size();
  std::vector<double> coordinates;
  for (const Model::Point& point : points)
    coordinates.insert(coordinates.end(), point.coordinates.begin(), point.coordinates.end());
  std::vector<double> values(count * fields), single(values.size()), first(count), sampled_first(count);
  std::vector<float> floats(values.size()), single_floats(values.size());
  std::vector<Status> status(count);
  grid.sample(coordinates, values, status);
  grid.sample(coordinates, floats);
  for (std::size_t p = 0; p < count; ++p) {
    const std::vector<double>& point = points[p].coordinates;
    if (!accepts(p, {&values[p * fields], fields}, status[p])) {
      ADD_FAILURE() << "point " << p << ", " << ::testing::PrintToString(point) << ", gives " << values[p * fields]
                    << " with status " << static_cast<int>(status[p]);
      return values;
    }
    grid.at(point, std::span{&single[p * fields], fields});
    grid.at(point, std::span{&single_floats[p * fields], fields});
    first[p] = grid.at(point);
    sampled_first[p] = values[p * fields];
  }
  EXPECT_TRUE(same_bits(single, values));
  EXPECT_TRUE(same_bits(first, sampled_first));
  EXPECT_TRUE(same_bits(single_floats, floats));
  EXPECT_TRUE(same_bits(std::vector<float>(values.begin(), values.end()), floats));
  check_small_batches(grid, coordinates, values, status);
  check_columns(grid, coordinates, values, status);
  return values;
}

void Model::check_read(const Grid& grid, std::uint64_t seed) const {
  std::mt19937_64 random{seed};
  CellBox box;
  for (const ModelAxis& axis : asked_axes()) {
    const std::size_t size = axis.nodes.size(), count = 1 + random() % size;
    box.count.push_back(static_cast<std::int64_t>(count));
    box.first.push_back(axis.global ? static_cast<std::int64_t>(random() % (2 * size)) - std::ssize(axis.nodes)
                                    : static_cast<std::int64_t>(random() % (size - count + 1)));
  }
  std::vector<double> values(box.cells() * fields_.size());
  grid.read(box, values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::vector<Located> along;
    auto rest = static_cast<std::int64_t>(i / fields_.size());
    for (std::size_t d = 0; d < box.count.size(); rest /= box.count[d++]) {
      const std::int64_t index = box.first[d] + rest % box.count[d];
      along.push_back({.lower = index, .nearest = index});
    }
    if (slice_) along.push_back(locate(axes_.back(), *slice_));
    ASSERT_TRUE(near(values[i], value_at(along, i % fields_.size()), slice_ ? tolerance() : 0)) << "read, value " << i;
  }
}

}  // namespace gridcache::test
