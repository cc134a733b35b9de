#include "support/every_path.hpp"

#include <functional>
#include <optional>

#include "support/bits.hpp"
#include "support/files.hpp"

namespace gridcache::test {
namespace {

template <class Value>
std::vector<Value> repeated(const std::vector<Value>& items, std::size_t times) {
  std::vector<Value> all;
  for (std::size_t n = 0; n < times; ++n) all.insert(all.end(), items.begin(), items.end());
  return all;
}

/// The point's fields, `count` times over.
using Path = std::function<std::vector<double>(std::size_t count)>;

}  // namespace

EveryPath::Answer EveryPath::look_up(const std::vector<double>& point) const {
  const Grid grid = Grid::open(spec_);  // anew, so that this thread's first lookup is still to come
  const std::size_t fields = grid.fields().size();
  std::vector<Status> statuses;

  const Path one_by_one = [&](std::size_t count) {
    std::vector<double> values(count * fields);
    for (std::size_t n = 0; n < count; ++n) grid.at(point, std::span{values}.subspan(n * fields, fields));
    EXPECT_TRUE(same_bits<double>({grid.at(point)}, {values.front()}));
    return values;
  };
  const Path batch = [&](std::size_t count) {
    std::vector<double> values(count * fields);
    std::vector<float> floats(values.size());
    std::vector<Status> status(count);
    grid.sample(repeated(point, count), values, status);
    grid.sample(repeated(point, count), floats);
    EXPECT_TRUE(same_bits(floats, std::vector<float>(values.begin(), values.end())));
    statuses.insert(statuses.end(), status.begin(), status.end());
    return values;
  };

  const Path in_columns = [&](std::size_t count) {
    std::vector<Column> columns;
    columns.reserve(point.size());
    for (const double& coordinate : point) columns.emplace_back(&coordinate, count, 0);
    std::vector<double> values(count * fields);
    grid.sample(columns, values);
    return values;
  };

  std::vector<double> cold(fields);
  std::optional<Error> refusal;
  try {
    grid.at(point, cold);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::usage) throw;  // a batch would see other points, and no mistake
    refusal = error;
  }
  for (const auto& [path, count] :
       {std::pair{one_by_one, 2}, {batch, 1}, {batch, 3}, {batch, 601}, {in_columns, 2}, {in_columns, 99}}) {
    SCOPED_TRACE(std::to_string(count) + " points");
    if (refusal)
      expect_error(refusal->kind(), refusal->what(), [&, &path = path, count = count] { path(count); });
    else
      EXPECT_TRUE(same_bits(path(count), repeated(cold, count)));
  }
  if (refusal) throw Error{refusal->kind(), refusal->what()};
  EXPECT_THAT(statuses, ::testing::Each(statuses.front()));
  return {cold, statuses.front()};
}

std::vector<double> EveryPath::all_values() const {
  const std::size_t cells = grid_.all_cells().cells();
  std::vector<double> values(cells * grid_.fields().size()), at_nodes;
  grid_.read(grid_.all_cells(), values);
  for (std::size_t cell = 0; cell < cells; ++cell) {
    std::vector<double> point;
    auto rest = static_cast<std::int64_t>(cell);
    for (const Axis& axis : grid_.axes()) {
      point.push_back(axis.node(rest % axis.size));
      rest /= axis.size;
    }
    for (const double value : fields_at(point)) at_nodes.push_back(value);
  }
  EXPECT_TRUE(same_bits(at_nodes, values));
  return values;
}

}  // namespace gridcache::test
