#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gridcache/export.h>
#include <gridcache/box.hpp>

namespace gridcache {

enum class Interpolation { nearest, linear };
enum class Outside { error, clamp, nan };
enum class Missing { nan, error };
enum class Registration { automatic, node, cell };
enum class Coordinates { automatic, basic, none };
enum class Storage { automatic, replicated, distributed, on_demand, direct, loaded };
enum class Transport { automatic, rma, messages, file };
enum class Numa { place, copy, off };

/// An axis of the file, looked up by the coordinate `scale * node + offset`.
struct AxisChoice {
  std::string name{};
  double scale = 1;
  double offset = 0;
};

/// How a grid is read and held; docs/options.md explains each member. A plain value: no call is collective.
struct Options {
  // These change values.
  std::vector<std::string> variables{};  ///< empty: the file's only grid variable
  Interpolation interpolation = Interpolation::nearest;
  Outside outside = Outside::error;
  Registration registration = Registration::automatic;
  Missing missing = Missing::nan;
  bool decode = true;
  std::vector<AxisChoice> axes{};  ///< all of them, in the order of the coordinates; or some, only to rescale those
  std::optional<Box> region{};     ///< in those coordinates; axes that it leaves out stay whole
  Coordinates coordinates = Coordinates::automatic;
  std::vector<double> fill{};  ///< more raw numbers that are missing
  // By the name of an axis or, for the last three, of a field.
  std::map<std::string, double> slice{};
  std::map<std::string, Outside> outside_along{};              ///< exceptions to `outside`
  std::map<std::string, Interpolation> interpolation_along{};  ///< exceptions to `interpolation`
  std::map<std::string, std::string> units{};                  ///< the caller's
  std::map<std::string, std::string> file_units{};             ///< in place of what the file says

  // These only tune. `GRIDCACHE_STORAGE` and so on override them, and rank 0's hold for all ranks.
  Storage storage = Storage::automatic;
  Transport transport = Transport::automatic;
  std::uint64_t cache = 0;  ///< bytes on each rank, for all its threads; 0: 1/32 of the node's memory over its ranks
  int threads = 0;          ///< how many threads `stats` and the command work on; 0: the rank's CPUs
  Numa numa = Numa::place;
  std::vector<std::int64_t> block{};  ///< edges in cells, x first; 0 or absent: chosen from the shape
  int readers = 0;                    ///< how many ranks read the file at open; 0: all
  bool report = false;
  bool share = true;  ///< false: this process holds a copy of its own

  /// Sets one option from its spelling in YAML or on the command line, as in `set("cache", "512 MiB")`.
  /// The entries of a map, as in `set("units", "depth=m")`, are added to those that it has.
  GRIDCACHE_API void set(std::string_view name, std::string_view value);
  /// Sets several, on lines or between semicolons, as in `set_all("variables=vp,vs; interpolation=linear")`.
  GRIDCACHE_API void set_all(std::string_view settings);
};

struct LevelSpec {
  std::filesystem::path file{};
  Options options{};
};

/// One grid of a YAML file: a single level, or nested ones from coarse to fine.
struct GridSpec {
  std::string name{};
  std::vector<LevelSpec> levels{};
};

}  // namespace gridcache
