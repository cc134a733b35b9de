#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <random>
#include <vector>

#include <gridcache/grid.hpp>
#include "support/bits.hpp"

namespace gridcache::test {

/// A random grid, and a naive reference for it that shares no code with the library.
class Model {
public:
  struct Point {
    std::vector<double> coordinates;
    /// Differs where a coordinate is within rounding of a node, whose answer is then as right as the point's own.
    std::vector<double> rounded;
  };
  struct Expected {
    std::vector<double> values;
    Status status = Status::ok;
  };

  explicit Model(std::uint64_t seed);
  /// A level for a part of this grid, with nodes, values, holes and an interpolation of its own.
  [[nodiscard]] Model finer(std::uint64_t seed) const;

  [[nodiscard]] std::filesystem::path write() const;
  /// Those that change values.
  [[nodiscard]] const Options& options() const { return options_; }
  /// The same, with random block edges and a cache of a few blocks.
  [[nodiscard]] Options tuned(Storage storage, std::uint64_t seed) const;

  /// On nodes and bounds and one ulp from them, between nodes and at ties, outside, turns of the globe away, and NaN.
  [[nodiscard]] std::vector<Point> points(std::size_t count, std::uint64_t seed) const;
  [[nodiscard]] Expected expected(const std::vector<double>& point) const;
  /// How far a value may be from the reference's.
  [[nodiscard]] double tolerance() const;

  /// Expects `at`, `sample` and `read` to agree with the reference, and with each other to the bit. Returns `sample`'s
  /// values.
  std::vector<double> check(const Grid& grid, std::uint64_t seed) const;  // NOLINT(modernize-use-nodiscard)
  /// The same points, each as the first lookup of a thread. Needs a grid on which nothing has been looked up.
  [[nodiscard]] std::vector<double> first_lookups(const Grid& grid, std::uint64_t seed) const;

private:
  struct ModelAxis {
    std::vector<double> nodes;
    bool in_file = true;
    bool as_float = false;
    bool longitude = false;
    bool global = false;
    bool exact = false;  ///< its steps are powers of two, so that ties and bounds involve no rounding
  };
  struct ModelField {
    NumberType type = NumberType::float32;
    double scale = 1;
    double offset = 0;
    double least_valid = -HUGE_VAL;
    double most_valid = HUGE_VAL;
    bool has_missing_value = false;  ///< beside the fill value
    std::vector<double> raw;
  };
  struct Located {
    std::int64_t lower = 0;
    double weight = 0;
    bool inside = true;
  };

  static ModelAxis random_axis(std::mt19937_64& random, std::size_t size);
  void fill_cells(std::mt19937_64& random, bool has_holes);
  [[nodiscard]] double random_coordinate(std::mt19937_64& random, const ModelAxis& axis) const;
  [[nodiscard]] std::vector<Point> checked_points(std::uint64_t seed) const;
  [[nodiscard]] Located locate(const ModelAxis& axis, double coordinate) const;
  [[nodiscard]] double cell(const std::vector<std::int64_t>& index, std::size_t field) const;
  void check_read(const Grid& grid, std::uint64_t seed) const;

  std::vector<ModelAxis> axes_;
  std::vector<ModelField> fields_;
  bool compound_ = false;
  bool deflated_ = false;
  Options options_;
};

/// Expects a large batch, small ones and `at` to give the same bits, and the answer that `accepts(point's number,
/// values, status)`. Returns the values.
std::vector<double> check_every_driver(
    const Grid& grid, const std::vector<Model::Point>& points,
    const std::function<bool(std::size_t, std::span<const double>, Status)>& accepts);

bool matches(const Model::Expected& wanted, std::span<const double> values, Status status, double tolerance);

}  // namespace gridcache::test
