#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include <gridcache/box.hpp>
#include <gridcache/counters.hpp>
#include <gridcache/description.hpp>
#include <gridcache/embedding.hpp>
#include <gridcache/error.hpp>
#include <gridcache/options.hpp>
#include <gridcache/points.hpp>
#include <gridcache/report.hpp>

namespace gridcache {

namespace detail {
struct GridState;
}

/// A read-only grid. Copies are cheap and share one grid.
///
/// Only `close` is collective. Every const call is thread-safe: any thread may make it at any time, without
/// registering. Coordinates and indices go x first, and the fields of a cell are adjacent.
class GRIDCACHE_API Grid {
public:
  /// Opens a netCDF file for this process alone. Not collective; thread-safe.
  static Grid open(const std::filesystem::path& file, const Options& options = {});
  /// The same for nested levels, or a grid from `Catalog::read`.
  static Grid open(const GridSpec& spec);

  // No move, so that no Grid is ever empty.
  Grid(const Grid&) = default;
  Grid& operator=(const Grid&) = default;
  ~Grid() = default;

  /// The first field at one point. A hit takes no lock.
  [[nodiscard]] double at(std::span<const double> point) const {
    check_point(point);
    return functions_->first_field(*functions_, point.data());
  }
  [[nodiscard]] double at(std::initializer_list<double> point) const { return at(std::span{point}); }

  /// Every field at one point.
  void at(std::span<const double> point, std::span<float> values) const {
    check_point(point);
    require_count("values", values.size(), functions_->field_count);
    functions_->all_fields(point.data(), values.data());
  }
  void at(std::span<const double> point, std::span<double> values) const {
    check_point(point);
    require_count("values", values.size(), functions_->field_count);
    functions_->all_fields(point.data(), values.data());
  }

  /// The nearest cell's `cell_bytes()` bytes, undecoded; `fields()` has their layout. Throws for a point outside,
  /// unless it is clamped.
  void raw_at(std::span<const double> point, std::span<std::byte> cell) const {
    check_point(point);
    require_count("bytes", cell.size(), functions_->cell_bytes);
    functions_->raw_cell(*functions_, point.data(), cell.data());
  }

  /// Every field at many points (x y z x y z ...), with the bits of `at` and much faster. `status` is empty or has
  /// an entry for each point. If it throws, the outputs are unspecified.
  void sample(std::span<const double> points, std::span<float> values, std::span<Status> status = {}) const {
    is_one_point(points, values.size(), status) ? at(points, values) : sample_several(points, values, status);
  }
  void sample(std::span<const double> points, std::span<double> values, std::span<Status> status = {}) const {
    is_one_point(points, values.size(), status) ? at(points, values) : sample_several(points, values, status);
  }
  /// The same for points in columns, as in `sample({xs, ys}, values)`.
  void sample(const Columns& columns, std::span<float> values, std::span<Status> status = {}) const;
  void sample(const Columns& columns, std::span<double> values, std::span<Status> status = {}) const;

  /// Every field of a box of cells, x fastest.
  void read(const CellBox& box, std::span<float> values) const;
  void read(const CellBox& box, std::span<double> values) const;
  void read_raw(const CellBox& box, std::span<std::byte> cells) const;
  /// Every field of a cell from `raw_at` or `read_raw`, with NaN for a missing one.
  void decode(std::span<const std::byte> cell, std::span<double> values) const;

  [[nodiscard]] CellBox all_cells() const;
  /// The cells that lookups within `box` can touch; none if it lies outside.
  [[nodiscard]] CellBox cells_in(const Box& box) const;

  /// Fetches the blocks under `box`, many at a time, into this rank's cache. Returns false if they did not all fit.
  bool prefetch(const Box& box) const;  // NOLINT(modernize-use-nodiscard): a hint, whose outcome few callers need

  /// With several levels, `at` and `sample` answer from the finest that has a value, `prefetch` and the counters
  /// cover all, and the other calls mean level 0, the coarsest.
  [[nodiscard]] std::size_t levels() const noexcept;
  [[nodiscard]] Grid level(std::size_t index) const;

  [[nodiscard]] std::size_t dimensions() const noexcept { return functions_->dimensions; }
  [[nodiscard]] std::size_t cell_bytes() const noexcept { return functions_->cell_bytes; }
  [[nodiscard]] const GridDescription& description() const noexcept;
  [[nodiscard]] const std::vector<Axis>& axes() const noexcept;
  [[nodiscard]] const std::vector<Field>& fields() const noexcept;
  [[nodiscard]] const Placement& placement() const noexcept;

  /// This rank's counters, with those of threads that have ended.
  [[nodiscard]] Counters counters() const;
  /// An entry for each thread that has looked up. A new thread carries on the entry of one that has ended.
  [[nodiscard]] std::vector<Counters> thread_counters() const;
  /// Of this rank alone.
  [[nodiscard]] Report report() const;

  /// Frees the grid now, for all its copies; later lookups throw, while counters and descriptions stay.
  /// Collective if the open was. Not thread-safe: this rank's lookups must have returned.
  /// Optional: the last copy's destructor frees what is local, and `MPI_Finalize` what other ranks may need.
  void close();

  [[nodiscard]] const PointFunctions& point_functions() const noexcept { return *functions_; }
  /// From now on, `at` and `raw_at` report to `callback` every error, and the first event of each other kind on each
  /// level. It runs on the thread that looks up. A batch has its status instead, and may report nothing.
  /// Not thread-safe: no lookup may be running.
  void on_event(const EventCallback& callback);

private:
  friend struct detail::GridState;
  explicit Grid(std::shared_ptr<detail::GridState> state);

  void check_point(std::span<const double> point) const { require_count("coordinates", point.size(), dimensions()); }
  [[nodiscard]] bool is_one_point(std::span<const double> points, std::size_t value_count,
                                  std::span<Status> status) const {
    return points.size() == dimensions() && value_count == functions_->field_count && status.empty();
  }
  void sample_several(std::span<const double> points, std::span<float> values, std::span<Status> status) const;
  void sample_several(std::span<const double> points, std::span<double> values, std::span<Status> status) const;

  std::shared_ptr<detail::GridState> state_;
  const PointFunctions* functions_;
};

}  // namespace gridcache
