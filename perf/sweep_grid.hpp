// A grid of the sweep: its file, random points, and the bare loops that the library is set beside.
#pragma once

#include <fmt/format.h>

#include <span>
#include <utility>

#include "workload.hpp"

namespace perf {

enum class Spacing { even, descending, uneven, global };

struct Case {
  const char* name;
  std::vector<std::size_t> shape;
  Spacing spacing = Spacing::even;  ///< of x
  std::size_t fields = 1;           ///< above 1, a compound of floats
  std::size_t batch = 0;            ///< 0: all points at once
  bool nested = false;              ///< a second level, with the same values, covers the western half
  std::vector<std::size_t> chunk;   ///< if given, the file is deflated, and opening it is part of the work
  const char* storage = "auto";
  std::size_t points = 400'000;
};

/// The bare loops have no bounds, missing values, levels or counters.
class SweepGrid {
public:
  virtual ~SweepGrid() = default;

  virtual void look_up(bool linear, const double* points, std::size_t count, float* values) const = 0;
  virtual void read(std::span<double> values) const = 0;
  /// Least, greatest and sum, over all fields.
  [[nodiscard]] virtual std::array<double, 3> stats() const = 0;
  /// Reads the cells again, with one `nc_get_var`.
  virtual void load() = 0;
  /// Fractional indices in place of coordinates.
  [[nodiscard]] virtual std::vector<double> positions() const = 0;

  std::vector<double> points;
  double middle_of_x = 0;
};

template <class Number, std::size_t Dims>
class SweepGridOf final : public SweepGrid {
  static constexpr double kScale = std::is_integral_v<Number> ? 0.5 : 1;

public:
  SweepGridOf(Case kind, std::string path) : case_{std::move(kind)}, path_{std::move(path)} {
    std::mt19937_64 random{1};
    count_ = case_.fields;
    for (std::size_t d = 0; d < Dims; ++d) {
      strides_[d] = std::exchange(count_, count_ * case_.shape[d]);
      const Spacing spacing = d == 0 ? case_.spacing : Spacing::even;
      const double step = spacing == Spacing::global ? 360 / static_cast<double>(case_.shape[d])
                                                     : (spacing == Spacing::descending ? -25 : 25);
      for (double node = 0; nodes_[d].size() < case_.shape[d];)
        nodes_[d].push_back(
            std::exchange(node, node + (spacing == Spacing::uneven ? static_cast<double>(1 + random() % 50) : step)));
      inverse_steps_[d] = 1 / step;
    }
    middle_of_x = nodes_[0].back() / 2;
    cells_ = std::make_unique_for_overwrite<Number[]>(count_);
    std::generate_n(cells_.get(), count_, [&] { return static_cast<Number>(random() % 1000); });
    for (std::size_t i = 0; i < case_.points * Dims; ++i) {
      const double turns = case_.spacing == Spacing::global && i % Dims == 0 ? static_cast<double>(random() % 2) : 0;
      const double fraction = std::uniform_real_distribution{0.0, 1.0}(random);
      points.push_back(nodes_[i % Dims].back() * fraction - 360 * turns);
    }
    write();
  }

  void look_up(bool linear, const double* point, std::size_t count, float* values) const override {
    linear ? bare<true>(point, count, values) : bare<false>(point, count, values);
  }

  void read(std::span<double> values) const override {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = kScale * cells_[i];
  }

  [[nodiscard]] std::array<double, 3> stats() const override {
    double least = HUGE_VAL, most = -HUGE_VAL, sum = 0;
    for (const Number cell : std::span{cells_.get(), count_}) {
      const double value = kScale * cell;
      least = std::min(least, value);
      most = std::max(most, value);
      sum += value;
    }
    return {least, most, sum};
  }

  void load() override {
    cells_.reset();
    cells_ = std::make_unique_for_overwrite<Number[]>(count_);
    read_whole(path_, cells_.get());
  }

  [[nodiscard]] std::vector<double> positions() const override {
    std::vector<double> all(points.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = position(i % Dims, points[i]);
    return all;
  }

private:
  [[nodiscard]] double position(std::size_t d, double coordinate) const {
    if (d == 0 && case_.spacing == Spacing::uneven) {
      const auto below = std::ranges::upper_bound(nodes_[0], coordinate) - 1;
      return static_cast<double>(below - nodes_[0].begin()) + (coordinate - *below) / (below[1] - *below);
    }
    double steps = coordinate * inverse_steps_[d];
    if (d == 0 && case_.spacing == Spacing::global) steps += steps < 0 ? static_cast<double>(case_.shape[0]) : 0;
    return steps;
  }

  template <bool Linear>
  [[gnu::noinline]] void bare(const double* point, std::size_t count, float* values) const {
    constexpr std::size_t kBlended = Linear ? Dims : 0;
    for (const double* end = point + count * Dims; point != end; point += Dims) {
      const Number* cell = cells_.get();
      std::array<double, Dims> weights{};
      for (std::size_t d = 0; d < Dims; ++d) {
        const double steps = position(d, point[d]);
        const auto index = static_cast<std::int64_t>(steps + (Linear ? 0 : 0.5));
        weights[d] = steps - static_cast<double>(index);
        cell += index * strides_[d];
      }
      for (std::size_t f = 0; f < case_.fields; ++f)
        *values++ = static_cast<float>(kScale * blend<kBlended>(cell + f, weights));
    }
  }

  template <std::size_t Left>
  double blend(const Number* cell, const std::array<double, Dims>& weights) const {
    if constexpr (Left == 0) {
      return *cell;
    } else {
      const double lower = blend<Left - 1>(cell, weights);
      return lower + weights[Left - 1] * (blend<Left - 1>(cell + strides_[Left - 1], weights) - lower);
    }
  }

  void write() const {
    int file = 0;
    std::array<int, Dims> ids{};
    check_netcdf(nc_create(path_.c_str(), NC_NETCDF4, &file));
    for (std::size_t d = 0; d < Dims; ++d)
      ids[Dims - 1 - d] = define_axis(file, std::string(1, static_cast<char>('a' + d)), nodes_[d], NC_DOUBLE,
                                      d == 0 && case_.spacing == Spacing::global ? "degrees_east" : "");
    nc_type type = std::is_integral_v<Number> ? NC_SHORT : (sizeof(Number) == 4 ? NC_FLOAT : NC_DOUBLE);
    if (case_.fields > 1) type = define_floats(file, case_.fields);
    const int variable = define_cells(file, type, ids, {case_.chunk.rbegin(), case_.chunk.rend()});
    if (kScale != 1) check_netcdf(nc_put_att_double(file, variable, "scale_factor", NC_DOUBLE, 1, &kScale));
    check_netcdf(nc_put_var(file, variable, cells_.get()));
    check_netcdf(nc_close(file));
  }

  Case case_;
  std::string path_;
  std::array<std::vector<double>, Dims> nodes_;
  std::array<double, Dims> inverse_steps_{};
  std::array<std::size_t, Dims> strides_{};
  std::size_t count_ = 0;  ///< of numbers
  std::unique_ptr<Number[]> cells_;
};

}  // namespace perf
