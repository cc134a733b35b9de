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
#include <gridcache/error.hpp>
#include <gridcache/options.hpp>
#include <gridcache/report.hpp>

namespace gridcache {

enum class Status : std::uint8_t { ok, outside, missing };

namespace detail {

struct GridState;

struct PointPath;

/// Every field, at one point and at several.
template <class Value>
struct FieldCalls {
  void (*one)(const PointPath&, const double* point, Value* values) = nullptr;
  void (*several)(const PointPath&, const double* points, Value* values, std::size_t count) = nullptr;  ///< not 0
};

/// The calls for one or a few points, compiled for this grid's shape and storage and picked at open.
struct PointPath {
  std::size_t dimensions = 0;
  std::size_t field_count = 0;
  std::size_t cell_bytes = 0;
  double (*first_field)(const PointPath&, const double* point) = nullptr;
  FieldCalls<float> floats;
  FieldCalls<double> doubles;
  void (*raw_cell)(const PointPath&, const double* point, std::byte* cell) = nullptr;
  std::size_t few = 1;  ///< the most points for which these beat the passes of a batch

  void fields(const double* point, float* values) const { floats.one(*this, point, values); }
  void fields(const double* point, double* values) const { doubles.one(*this, point, values); }
  void fields(const double* points, float* values, std::size_t count) const {
    floats.several(*this, points, values, count);
  }
  void fields(const double* points, double* values, std::size_t count) const {
    doubles.several(*this, points, values, count);
  }
};

[[noreturn]] void throw_wrong_count(const char* what, std::size_t given, std::size_t needed);

inline void require_count(const char* what, std::size_t given, std::size_t needed) {
  if (given != needed) throw_wrong_count(what, given, needed);
}

}  // namespace detail

/// A read-only grid. Copies are cheap and share one grid.
///
/// Only `close` is collective. Every const call is thread-safe: any thread may make it at any time, without
/// registering. Coordinates and indices go x first, and the fields of a cell are adjacent.
class Grid {
public:
  /// Opens a netCDF file for this process alone. Not collective; thread-safe.
  static Grid open(const std::filesystem::path& file, const Options& options = {});
  /// The same for nested levels, or a grid from `Catalog::read`.
  static Grid open(const GridSpec& spec);

  explicit Grid(std::shared_ptr<detail::GridState> state);
  // No move, so that no Grid is ever empty.
  Grid(const Grid&) = default;
  Grid& operator=(const Grid&) = default;
  ~Grid() = default;

  /// The first field at one point. A hit takes no lock.
  [[nodiscard]] double at(std::span<const double> point) const {
    check_point(point);
    return path_->first_field(*path_, point.data());
  }
  [[nodiscard]] double at(std::initializer_list<double> point) const { return at(std::span{point}); }

  /// Every field at one point.
  void at(std::span<const double> point, std::span<float> values) const {
    check_point(point);
    detail::require_count("values", values.size(), path_->field_count);
    path_->fields(point.data(), values.data());
  }
  void at(std::span<const double> point, std::span<double> values) const {
    check_point(point);
    detail::require_count("values", values.size(), path_->field_count);
    path_->fields(point.data(), values.data());
  }

  /// The nearest cell's `cell_bytes()` bytes, undecoded; `fields()` has their layout. Throws for a point outside,
  /// unless it is clamped.
  void raw_at(std::span<const double> point, std::span<std::byte> cell) const {
    check_point(point);
    detail::require_count("bytes", cell.size(), path_->cell_bytes);
    path_->raw_cell(*path_, point.data(), cell.data());
  }

  /// Every field at many points (x y z x y z ...), with the bits of `at` and much faster. `status` is empty or has
  /// an entry for each point. If it throws, the outputs are unspecified.
  void sample(std::span<const double> points, std::span<float> values, std::span<Status> status = {}) const;
  void sample(std::span<const double> points, std::span<double> values, std::span<Status> status = {}) const;

  /// Every field of a box of cells, x fastest.
  void read(const CellBox& box, std::span<float> values) const;
  void read(const CellBox& box, std::span<double> values) const;
  void read_raw(const CellBox& box, std::span<std::byte> cells) const;

  [[nodiscard]] CellBox all_cells() const;
  /// The cells that lookups within `box` can touch; none if it lies outside.
  [[nodiscard]] CellBox cells_in(const Box& box) const;

  /// Fetches the blocks under `box`, many at a time, into the calling thread's cache, from which the other threads
  /// of its NUMA domain copy them. Returns false if they did not all fit.
  bool prefetch(const Box& box) const;  // NOLINT(modernize-use-nodiscard): a hint, whose outcome few callers need

  /// With several levels, `at` and `sample` answer from the finest that has a value, `prefetch` and the counters
  /// cover all, and the other calls mean level 0, the coarsest.
  [[nodiscard]] std::size_t levels() const noexcept;
  [[nodiscard]] Grid level(std::size_t index) const;

  [[nodiscard]] std::size_t dimensions() const noexcept { return path_->dimensions; }
  [[nodiscard]] std::size_t cell_bytes() const noexcept { return path_->cell_bytes; }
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

  // For the library's own interfaces.
  [[nodiscard]] const detail::PointPath& path() const noexcept { return *path_; }
  [[nodiscard]] const detail::GridState& state() const noexcept { return *state_; }

private:
  void check_point(std::span<const double> point) const {
    detail::require_count("coordinates", point.size(), path_->dimensions);
  }

  std::shared_ptr<detail::GridState> state_;
  const detail::PointPath* path_;
};

}  // namespace gridcache
