#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gridcache/grid.hpp>

namespace gridcache {

/// The named grids of a YAML file. Only `close` is collective, and the const calls are thread-safe.
class GRIDCACHE_API Catalog {
public:
  /// Opens every grid of the file for this process alone. Not collective; thread-safe.
  static Catalog load(const std::filesystem::path& yaml_file);
  /// Parses the file and opens nothing. Not collective; thread-safe.
  static std::vector<GridSpec> read(const std::filesystem::path& yaml_file);

  explicit Catalog(std::vector<std::pair<std::string, Grid>> grids) : grids_{std::move(grids)} {}

  [[nodiscard]] const Grid& grid(std::string_view name) const;
  /// In the order of the file.
  [[nodiscard]] std::vector<std::string> names() const;
  /// Of all grids, on this rank alone.
  [[nodiscard]] Report report() const;

  /// Closes every grid; see `Grid::close`.
  void close();

private:
  std::vector<std::pair<std::string, Grid>> grids_;
};

}  // namespace gridcache
