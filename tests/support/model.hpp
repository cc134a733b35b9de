#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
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

  /// `for_array` leaves out what only a file can say.
  explicit Model(std::uint64_t seed, bool for_array = false);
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
  /// How the file gives an axis's coordinates.
  enum class Form { absent, namesake, listed, written_out };
  /// In the caller's terms.
  struct ModelAxis {
    std::vector<double> nodes;
    std::vector<double> edges;  ///< where each cell begins and ends, along the axis; or none
    Form form = Form::namesake;
    NumberType type = NumberType::float64;  ///< int16 is packed
    bool was_float = false;                 ///< its nodes are floats, whatever the type
    bool longitude = false;
    bool latitude = false;
    bool by_name = false;  ///< a longitude that has no units
    bool global = false;
    bool across_seam = false;  ///< the file has its negative longitudes a turn further
    bool sorted = false;       ///< and in the order of those numbers
    bool in_metres = false;
    bool file_in_km = false;
    bool exact = false;  ///< its steps are powers of two, so that ties and bounds involve no rounding
    Interpolation interpolation = Interpolation::nearest;
    Outside outside = Outside::clamp;
  };
  struct ModelField {
    NumberType type = NumberType::float32;
    double scale = 1;
    double offset = 0;
    double least_valid = -HUGE_VAL;
    double most_valid = HUGE_VAL;
    bool has_missing_value = false;  ///< beside the fill value
    bool unsigned_by_range = false;
    bool direction = false;
    bool categorical = false;
    bool file_in_km = false;  ///< and asked for in metres
    std::vector<double> raw;
  };
  struct Located {
    std::int64_t lower = 0;
    double weight = 0;
    std::int64_t nearest = 0;
    bool inside = true;
  };
  class Writer;

  static constexpr double kFill = 99, kNamedFill = 41;
  /// The attribute is a float, which a double that was written as these digits does not equal.
  static constexpr double kMissingValue = 40, kMissingDouble = 40.1;

  [[nodiscard]] std::span<const ModelAxis> asked_axes() const {
    return {axes_.data(), axes_.size() - (slice_ ? 1 : 0)};
  }
  [[nodiscard]] std::string name_of(std::size_t d) const;
  [[nodiscard]] bool has_edges(const ModelAxis& axis) const {
    return !axis.edges.empty() && options_.registration != Registration::node;
  }
  static void add_edges(std::mt19937_64& random, ModelAxis& axis);
  [[nodiscard]] ModelField random_field(std::mt19937_64& random, bool for_array) const;
  void choose_axis_options(std::mt19937_64& random, bool for_array);
  [[nodiscard]] double value_at(const std::vector<Located>& along, std::size_t field) const;
  [[nodiscard]] double blend_from(std::size_t d, const std::vector<Located>& along, std::vector<std::int64_t>& index,
                                  std::size_t field) const;
  static ModelAxis random_axis(std::mt19937_64& random, std::size_t size);
  void fill_cells(std::mt19937_64& random, bool has_holes);
  [[nodiscard]] double random_coordinate(std::mt19937_64& random, const ModelAxis& axis) const;
  [[nodiscard]] std::vector<Point> checked_points(std::uint64_t seed) const;
  [[nodiscard]] Located locate(const ModelAxis& axis, double coordinate) const;
  [[nodiscard]] double cell(const std::vector<std::int64_t>& index, std::size_t field) const;
  void check_read(const Grid& grid, std::uint64_t seed) const;

  std::vector<ModelAxis> axes_;
  std::vector<ModelField> fields_;
  std::optional<double> slice_;  ///< of the last axis
  bool rotates_axes_ = false;    ///< the file has the last axis first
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
