#pragma once

#include <filesystem>
#include <vector>

#include <gridcache/grid.hpp>

namespace gridcache::test {

/// A grid whose every lookup goes through all the library's drivers: a thread's first `at`, a later one, a small batch
/// and a large one, also in columns. They must give the same bits, or throw the same error.
class EveryPath {
public:
  struct Answer {
    std::vector<double> values;
    Status status = Status::ok;
  };

  explicit EveryPath(GridSpec spec) : spec_{std::move(spec)}, grid_{Grid::open(spec_)} {}
  explicit EveryPath(const std::filesystem::path& file, const Options& options = {})
      : EveryPath{GridSpec{.levels = {{file, options}}}} {}

  [[nodiscard]] Answer look_up(const std::vector<double>& point) const;
  [[nodiscard]] std::vector<double> fields_at(const std::vector<double>& point) const { return look_up(point).values; }
  [[nodiscard]] double at(const std::vector<double>& point) const { return look_up(point).values.front(); }

  [[nodiscard]] bool is_outside(const std::vector<double>& point) const {
    return look_up(point).status == Status::outside;
  }

  /// Every field of every cell by `read`, which lookups at the nodes must agree with.
  [[nodiscard]] std::vector<double> all_values() const;

  const Grid* operator->() const { return &grid_; }

private:
  GridSpec spec_;
  Grid grid_;
};

/// Options from their spelling, over `outside=nan`.
inline Options with(std::string_view settings) {
  Options options{.outside = Outside::nan};
  options.set_all(settings);
  return options;
}

}  // namespace gridcache::test
