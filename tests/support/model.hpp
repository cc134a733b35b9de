#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <random>
#include <vector>

#include <gridcache/grid.hpp>

namespace gridcache::test {

/// A random grid, and a naive reference for it that shares no code with the library.
class Model {
public:
  explicit Model(std::uint64_t seed);

  [[nodiscard]] std::filesystem::path write() const;
  /// Those that change values.
  [[nodiscard]] const Options& options() const { return options_; }
  /// The same, with random block edges and a cache of a few blocks.
  [[nodiscard]] Options tuned(Storage storage, std::uint64_t seed) const;

  /// On nodes, between them, outside, and turns of the globe away.
  [[nodiscard]] std::vector<double> points(std::size_t count, std::uint64_t seed) const;

  /// Expects `at`, `sample` and `read` to agree with the reference, and with each other to the bit. Returns `sample`'s
  /// values.
  std::vector<double> check(const Grid& grid, std::uint64_t seed) const;  // NOLINT(modernize-use-nodiscard)

private:
  struct ModelAxis {
    std::vector<double> nodes;
    bool in_file = true;
    bool as_float = false;
    bool global = false;
  };
  struct ModelField {
    NumberType type;
    double scale;
    std::vector<double> raw;
  };
  struct Expected {
    std::vector<double> values;
    Status status = Status::ok;
  };

  void add_axis(std::mt19937_64& random, std::size_t size);
  [[nodiscard]] double cell(const std::vector<std::int64_t>& index, std::size_t field) const;
  [[nodiscard]] Expected expected(const double* point) const;
  void check_small_batches(const Grid& grid, std::span<const double> points, const std::vector<double>& values,
                           const std::vector<Status>& status) const;
  void check_read(const Grid& grid, std::uint64_t seed) const;

  std::vector<ModelAxis> axes_;
  std::vector<ModelField> fields_;
  bool compound_ = false;
  bool deflated_ = false;
  Options options_;
};

template <class Value>
bool same_bits(const std::vector<Value>& a, const std::vector<Value>& b) {
  return std::ranges::equal(std::as_bytes(std::span{a}), std::as_bytes(std::span{b}));
}

}  // namespace gridcache::test
