#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include <gridcache/box.hpp>
#include <gridcache/endpoint.hpp>

namespace gridcache {

namespace detail {
class HaloEngine;
}

/// As a width: each rank gets the whole dimension.
inline constexpr std::int64_t kFullShadow = -1;

/// Cells below and above a rank's own along one dimension. They may reach past its neighbours.
struct HaloWidth {
  std::int64_t lower = 0;
  std::int64_t upper = 0;
  auto operator<=>(const HaloWidth&) const = default;  // NOLINT(modernize-use-nullptr): it misreads the comparison
};

struct HaloDimension {
  std::int64_t extent = 1;  ///< of the whole array
  HaloWidth width{};
  bool periodic = false;
  int ranks = 0;  ///< of the process grid; 0: chosen, with the most along the slowest dimension
};

struct HaloOptions {
  bool corners = true;  ///< false: faces alone, without edges and corners
  bool puts = false;    ///< between nodes, one-sided puts instead of persistent requests
  int in_flight = 2;    ///< an exchange must have been waited for before this many more start
};

/// A schedule for the ghost cells of arrays that are split evenly over a process grid, built once and reused.
/// Everything goes x first, and rank numbers run fastest along x. A rank's array holds `stored()`, x fastest; ghost
/// cells past the end of a dimension that is not periodic are left alone.
///
/// Exchanges are collective, and all ranks start the same ones in the same order. For one thread at a time.
class GRIDCACHE_API Halo {
public:
  /// An exchange in flight. Until `wait`, the array's ghost cells must not be touched; its own cells may be.
  /// If it is dropped, as by an exception, the array is left alone and may be freed; the other ranks still get their
  /// cells.
  class [[nodiscard]] Exchange {
  public:
    Exchange(Exchange&&) noexcept = default;
    Exchange& operator=(Exchange&&) noexcept = default;
    /// Needed once; more do nothing.
    void wait();

  private:
    friend class Halo;
    Exchange(std::shared_ptr<detail::HaloEngine> engine, std::size_t slot) : engine_{std::move(engine)}, slot_{slot} {}
    std::shared_ptr<detail::HaloEngine> engine_;
    std::size_t slot_;
  };

  /// Collective. If the ranks disagree on an argument, all throw.
  Halo(MPI_Comm comm, const std::vector<HaloDimension>& dimensions, std::size_t element_bytes,
       const HaloOptions& options = {});

  /// In the whole array's indices. A rank that owns nothing stores nothing.
  [[nodiscard]] const CellBox& owned() const noexcept;
  [[nodiscard]] const CellBox& stored() const noexcept;
  [[nodiscard]] const std::vector<int>& process_grid() const noexcept;

  /// Fills the ghost cells from their owners: all, or only `widths` of them.
  void exchange(Buffer auto&& array, const std::vector<HaloWidth>& widths = {}) { start(array, widths).wait(); }
  Exchange start(Buffer auto&& array, const std::vector<HaloWidth>& widths = {}) {
    return begin(writable_bytes_of(array), widths, nullptr);
  }

  /// The reverse: adds the ghost cells to their owners, in an order that is the same from run to run.
  void accumulate(Buffer auto&& array, const std::vector<HaloWidth>& widths = {}) {
    start_accumulate(array, widths).wait();
  }
  template <Buffer Array>
  Exchange start_accumulate(Array&& array, const std::vector<HaloWidth>& widths = {}) {
    return begin(writable_bytes_of(array), widths, [](std::byte* sums, const std::byte* terms, std::size_t bytes) {
      using Value = std::ranges::range_value_t<Array>;
      for (std::size_t i = 0; i < bytes / sizeof(Value); ++i)
        reinterpret_cast<Value*>(sums)[i] += reinterpret_cast<const Value*>(terms)[i];
    });
  }

  /// Collective. Only `puts` hold anything that the destructor cannot free; without this call `MPI_Finalize` does.
  void close();

  using Adder = void (*)(std::byte* sums, const std::byte* terms, std::size_t bytes);

private:
  Exchange begin(std::span<std::byte> array, const std::vector<HaloWidth>& widths, Adder add);

  std::shared_ptr<detail::HaloEngine> engine_;
};

}  // namespace gridcache
