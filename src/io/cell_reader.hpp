#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <gridcache/description.hpp>
#include "base/index_box.hpp"

namespace gridcache::detail {

inline constexpr std::int64_t kMaxAxisLength = (std::int64_t{1} << 32) - 1;
/// Byte offsets are computed in doubles, and must stay exact.
inline constexpr std::int64_t kMaxGridBytes = std::int64_t{1} << 50;

class FileOnDisk;

/// Where a grid's raw cells come from. Thread-safe.
class CellReader {
public:
  virtual ~CellReader() = default;

  [[nodiscard]] virtual const GridDescription& description() const = 0;
  /// Equal on ranks that see grids of the same shape.
  [[nodiscard]] virtual std::string fingerprint() const = 0;
  /// Null if the cells come from no file.
  [[nodiscard]] virtual const FileOnDisk* file() const { return nullptr; }
  /// The only cells that this rank can read, if they are not the same on all.
  [[nodiscard]] virtual std::optional<IndexBox> held_box() const { return std::nullopt; }
  /// Stores the cells of `box` with x fastest. It is for the caller to check afterwards that the file is unchanged.
  virtual void read(const IndexBox& box, std::byte* cells) const = 0;
  /// As `Dataset::stage`.
  [[nodiscard]] virtual bool stage(const IndexBox& /*box*/) const { return false; }
};

/// Throws if the grid is empty or past one of the limits above. `lengths` go x first.
void require_within_limits(const std::string& source, const std::vector<std::int64_t>& lengths, std::size_t fields,
                           std::size_t cell_bytes);

}  // namespace gridcache::detail
