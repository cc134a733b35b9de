#pragma once

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <gridcache/grid.hpp>
#include "grid/report/ledger.hpp"
#include "model/axis_pair.hpp"
#include "model/field_codec.hpp"

namespace gridcache::detail {

struct Level;

/// Sees the single lookups that leave the fast path, for an interface whose calls cannot report or throw.
class PointWatcher {
public:
  virtual ~PointWatcher() = default;
  virtual void saw(const Level& level, const double* point, bool inside, const std::byte* cell) = 0;
  virtual void failed(const std::exception& error) = 0;
};

/// One open file of a grid, with all that a lookup reads. Constant from open to close.
struct Level : PointPath {
  ThreadState* const* slots = nullptr;
  const std::byte* dense = nullptr;  ///< the whole grid with x fastest, if it is read in place as one array
  Index strides{};                   ///< of `dense`, in bytes
  std::array<AxisPair, kMaxDimensions / 2> pairs;
  FieldCodec first_codec;
  std::array<AxisLocator, kMaxDimensions> locators;
  BlockLayout layout;
  std::vector<FieldCodec> codecs;
  bool alike = false;         ///< see `are_alike`
  bool plain_floats = false;  ///< see `are_plain_floats`

  GridDescription description;
  Options options;
  std::unique_ptr<BlockSupply> supply;  ///< null once closed
  std::shared_ptr<Ledger> ledger;
  std::function<void()> on_close;  ///< may be collective, so the destructor does not call it
  std::shared_ptr<void> while_open;
  PointWatcher* watcher = nullptr;

  Level(GridDescription grid, Options chosen, std::unique_ptr<BlockSupply> blocks, std::shared_ptr<Ledger> record);
  Level(const Level&) = delete;
  Level& operator=(const Level&) = delete;
  ~Level() { release(); }

  /// The calling thread's state. Throws if the level is closed.
  [[nodiscard]] ThreadState& thread() const {
    ThreadState* state = slots[thread_slot];
    return state != nullptr ? *state : enrol();
  }

  /// For code that was compiled for `Dims` dimensions, or with 0 for any.
  template <std::size_t Dims>
  [[nodiscard]] std::size_t dimensions_as() const noexcept {
    return Dims > 0 ? Dims : dimensions;
  }

  /// Without `Longitudes`, no axis may be one.
  template <std::size_t Dims = 0, bool Longitudes = true>
  [[nodiscard, gnu::always_inline]] bool covers(const double* point) const noexcept {
    const std::size_t count = dimensions_as<Dims>();
    bool all = true;
    const std::size_t paired = Longitudes ? 0 : count / 2 * 2;
#pragma GCC unroll 2
    for (std::size_t d = 0; d < paired; d += 2) all &= pairs[d / 2].bounds_hold(point + d);
#pragma GCC unroll 4
    for (std::size_t d = paired; d < count; ++d) all &= locators[d].covers(point[d]);
    return all;
  }

  /// For a point outside: throws if the options say so, else says whether to look it up all the same.
  bool clamps(const double* point, ThreadState& state) const;
  [[nodiscard]] std::string outside_message(const double* point) const;
  [[noreturn]] void fail_outside(const double* point, ThreadState& state) const;
  [[noreturn]] void fail_missing(const double* point) const;

  void close();

private:
  [[nodiscard]] ThreadState& enrol() const;
  void release() noexcept;
};

template <class Value>
bool has_nan(const Value* values, std::size_t count) noexcept {
  bool any = false;
  for (std::size_t i = 0; i < count; ++i) any |= std::isnan(values[i]);
  return any;
}

constexpr Status status_of(bool outside, bool missing) noexcept {
  return outside ? Status::outside : (missing ? Status::missing : Status::ok);
}

/// What the copies of a `Grid` share. Its own path serves only several levels.
struct GridState : PointPath {
  std::vector<std::shared_ptr<Level>> levels;
};

}  // namespace gridcache::detail
