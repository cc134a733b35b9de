// The CF rules over a format that is not netCDF.
#include <cstring>
#include <map>

#include "io/cf/grid_reader.hpp"
#include "support/files.hpp"

namespace gridcache::test {
namespace {

using namespace detail;

/// Packed depths on four longitudes and two falling latitudes. All numbers are stored as doubles.
class Table final : public Dataset {
public:
  [[nodiscard]] const std::string& name() const override { return name_; }
  [[nodiscard]] const std::vector<Variable>& variables() const override { return variables_; }
  [[nodiscard]] std::vector<std::string> attribute_names(const Variable& /*owner*/) const override { return {}; }
  [[nodiscard]] std::string text(const Variable* owner, const char* attribute) const override {
    return key(owner, attribute) == "lon:units" ? "degrees_east" : "";
  }
  [[nodiscard]] NumberAttribute numbers(const Variable* owner, const char* attribute) const override {
    if (key(owner, attribute) == "depth:scale_factor") return {.values = {0.5}};
    if (key(owner, attribute) == "depth:missing_value") return {.values = {-1}};
    return {};
  }
  void read(const Variable& variable, const IndexBox& box, std::byte* elements) const override {
    for (std::int64_t i = 0; i < box.cells(); ++i) {
      const Index index = box.index_at(i);
      std::memcpy(elements + i * sizeof(double), &numbers_.at(variable.name).at(index[0] + 4 * index[1]),
                  sizeof(double));
    }
  }

private:
  static std::string key(const Variable* owner, const char* attribute) {
    return (owner != nullptr ? owner->name : "") + ":" + attribute;
  }
  static Variable of_doubles(const std::string& name, std::vector<Dimension> dimensions) {
    return {name, name, std::move(dimensions), sizeof(double), {{"", NumberType::float64}}};
  }

  std::string name_ = "table";
  Dimension lon_{0, "lon", 4}, lat_{1, "lat", 2};
  std::vector<Variable> variables_{of_doubles("lon", {lon_}), of_doubles("lat", {lat_}),
                                   of_doubles("depth", {lon_, lat_})};
  std::map<std::string, std::vector<double>> numbers_{
      {"lon", {0, 90, 180, 270}}, {"lat", {10, -10}}, {"depth", {1, 2, 3, 4, 5, 6, 7, -1}}};
};

TEST(Dataset, OfAnyFormatGetsTheMeaningOfCf) {
  const auto reader = read_grid(std::make_unique<Table>(), {});
  const GridDescription& grid = reader->description();
  ASSERT_EQ(grid.axes.size(), 2);
  EXPECT_TRUE(grid.axes[0].longitude);
  EXPECT_EQ(grid.axes[0].period, 4);
  EXPECT_TRUE(grid.axes[1].descending);
  ASSERT_EQ(grid.fields.size(), 1);
  EXPECT_EQ(grid.fields[0].name, "depth");
  EXPECT_EQ(grid.fields[0].scale_factor, 0.5);
  EXPECT_THAT(grid.fields[0].missing_values, ::testing::ElementsAre(-1));

  IndexBox box{.count = kOnes};
  box.first[0] = box.first[1] = 1;
  box.count[0] = 2;
  std::array<double, 2> cells{};
  reader->read(box, reinterpret_cast<std::byte*>(cells.data()));
  EXPECT_THAT(cells, ::testing::ElementsAre(6, 7));
  expect_error(ErrorKind::variable, "the choices are depth",
               [] { read_grid(std::make_unique<Table>(), {.variables = {"height"}}); });
}

}  // namespace
}  // namespace gridcache::test
