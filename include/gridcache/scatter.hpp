#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include <gridcache/endpoint.hpp>

namespace gridcache {

namespace detail {
class Pages;
class ScatterPlan;
}  // namespace detail

/// Memory that the endpoints of each node share. Copies share it too, and the last one frees it, locally.
class GRIDCACHE_API NodeBuffer {
public:
  /// Collective. Each node gets the most bytes that one of its endpoints asks for.
  NodeBuffer(const Endpoint& endpoint, std::size_t bytes);
  [[nodiscard]] std::span<std::byte> bytes() const noexcept;

private:
  std::shared_ptr<detail::Pages> pages_;
};

enum class ScatterAlgorithm {
  automatic,  ///< by the tuning table
  direct,
  binomial,
  two_level_direct,  ///< to one leader on each node, and from there
  two_level_binomial,
};

GRIDCACHE_API std::string_view name_of(ScatterAlgorithm algorithm);

/// A schedule for dealing out one rank's bytes, to be run any number of times. For one thread at a time.
class GRIDCACHE_API Scatter {
public:
  /// Collective. `counts` are the bytes for each rank, which lie in that order in the source. If the ranks disagree
  /// on an argument, all throw.
  Scatter(const Endpoint& endpoint, const std::vector<std::size_t>& counts, int root,
          ScatterAlgorithm algorithm = ScatterAlgorithm::automatic);

  /// Collective. Only the root's `source` counts. To leave its part in place, the root passes an empty `mine`.
  void run(const Buffer auto& source, Buffer auto&& mine) { run_bytes(bytes_of(source), writable_bytes_of(mine)); }
  /// The same from the start of a buffer of the same group. The root's node copies straight out of it.
  void run(const NodeBuffer& source, Buffer auto&& mine) { run_shared(source, writable_bytes_of(mine)); }

  [[nodiscard]] ScatterAlgorithm algorithm() const noexcept;

private:
  void run_bytes(std::span<const std::byte> source, std::span<std::byte> mine);
  void run_shared(const NodeBuffer& source, std::span<std::byte> mine);

  std::shared_ptr<detail::ScatterPlan> plan_;
};

}  // namespace gridcache
