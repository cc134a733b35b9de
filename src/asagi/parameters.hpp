#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <gridcache/description.hpp>
#include <gridcache/options.hpp>

namespace gridcache::compat {

/// ASAGI's parameters, and the options that they mean.
class Parameters {
public:
  /// Returns a warning, or nothing.
  std::string set(std::string_view name, std::string_view value, unsigned level);

  /// Names a parameter whose last value was bad, if there is one.
  [[nodiscard]] std::string complaint() const { return bad_values_.empty() ? "" : bad_values_.begin()->second; }
  [[nodiscard]] bool uses_communicator() const { return uses_communicator_; }

  /// Along uneven axes. `from_environment` overrides the parameter, unless it is empty.
  [[nodiscard]] bool interpolates(std::string_view from_environment) const;

  [[nodiscard]] Options options(unsigned level) const;
  /// Adds the options that ASAGI gives in cells and blocks.
  void fit_to(const GridDescription& grid, unsigned level, Options& options) const;

private:
  struct PerLevel {
    std::string variable = "z";
    std::array<std::int64_t, kMaxDimensions> block_edges{64, 64, 64, 64, 64, 64, 64};
    std::optional<std::int64_t> cache_blocks;
  };

  /// False if the name is unknown. Throws if the value is bad.
  bool apply(const std::string& name, std::string_view value, PerLevel& level);
  [[nodiscard]] PerLevel of(unsigned level) const { return levels_.contains(level) ? levels_.at(level) : PerLevel{}; }

  Options common_{.outside = Outside::clamp,
                  .registration = Registration::cell,
                  .coordinates = Coordinates::basic,
                  .storage = Storage::loaded};
  bool uses_communicator_ = true;
  bool interpolates_ = true;
  std::int64_t time_dimension_ = -1;
  std::map<unsigned, PerLevel> levels_;
  std::map<std::pair<std::string, unsigned>, std::string> bad_values_;
};

}  // namespace gridcache::compat
