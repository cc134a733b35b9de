// The grids and points that all benchmarks share. It needs only netCDF, so that a probe can link to any ASAGI.
#pragma once

#include <netcdf.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace perf {

inline constexpr double kOrigin = -1000.0, kSpacing = 25.0;
using Index = std::array<std::size_t, 3>;  // x first

inline void require(bool ok, const char* what) {
  if (ok) return;
  std::fprintf(stderr, "benchmark: %s\n", what);
  std::exit(2);
}

inline void check_netcdf(int status) { require(status == NC_NOERR, nc_strerror(status)); }

/// The first field of a cell; each further one is 1 more.
inline float truth(const Index& i) {
  return static_cast<float>((i[0] * 7 + i[1] * 131 + i[2] * 1009 + (i[0] * i[1]) % 17) % 8191);
}

enum class Content {
  complete,  ///< floats
  gaps,      ///< floats with missing cells
  packed,    ///< scaled shorts with missing cells, and x is a longitude round the globe
};

inline constexpr float kFillValue = -32767, kScaleFactor = 0.5, kAddOffset = 4000;

/// What a value adds to a checksum. A missing one adds less than any number in a file, the fill value included.
inline float checksum_term(float value) {
  constexpr float kMissing = -40000;
  return value > kMissing ? value : kMissing;
}

struct GridKind {
  const char* name;
  unsigned dims;
  Index shape;
  std::size_t fields;
  bool deflated;
  Content content = Content::complete;

  [[nodiscard]] std::size_t cells() const { return shape[0] * shape[1] * shape[2]; }
  [[nodiscard]] std::string path(const std::string& folder) const { return folder + "/" + name + ".nc"; }

  [[nodiscard]] bool is_longitude(unsigned axis) const { return axis == 0 && content == Content::packed; }
  [[nodiscard]] double origin(unsigned axis) const { return is_longitude(axis) ? 0 : kOrigin; }
  [[nodiscard]] double spacing(unsigned axis) const {
    return is_longitude(axis) ? 360 / static_cast<double>(shape[0]) : kSpacing;
  }

  /// A quarter of the cells, in patches, as land is in an ocean model.
  [[nodiscard]] bool is_missing(const Index& i) const {
    return content != Content::complete && (i[0] / 24 + i[1] / 24) % 4 == 1;
  }
  /// The first field, decoded.
  [[nodiscard]] float value(const Index& i) const { return is_missing(i) ? NAN : truth(i); }
  /// The first field, as the file has it.
  [[nodiscard]] float stored(const Index& i) const {
    if (is_missing(i)) return kFillValue;
    return content == Content::packed ? (truth(i) - kAddOffset) / kScaleFactor : truth(i);
  }
};

inline constexpr GridKind kSmall{"small", 2, {512, 512, 1}, 1, false};
inline constexpr GridKind kSmallGaps{"small_gaps", 2, kSmall.shape, 1, false, Content::gaps};
inline constexpr GridKind kSmallPacked{"small_packed", 2, kSmall.shape, 1, false, Content::packed};
inline constexpr GridKind kBathymetry{"bathymetry", 2, {8192, 8192, 1}, 1, false};
inline constexpr GridKind kBathymetryGaps{"bathymetry_gaps", 2, kBathymetry.shape, 1, false, Content::gaps};
inline constexpr GridKind kBathymetryPacked{"bathymetry_packed", 2, kBathymetry.shape, 1, false, Content::packed};
inline constexpr GridKind kDeflated{"deflated", 2, {4096, 4096, 1}, 1, true};
inline constexpr GridKind kMaterial{"material", 3, {256, 256, 256}, 3, false};
inline constexpr GridKind kOddCube{"odd_cube", 3, {257, 257, 257}, 1, false};
inline constexpr GridKind kOddMap{"odd_map", 2, {1081, 541, 1}, 1, false};
inline constexpr std::array kGridKinds{
    kSmall,    kSmallGaps, kSmallPacked, kBathymetry, kBathymetryGaps, kBathymetryPacked,
    kDeflated, kMaterial,  kOddCube,     kOddMap};

/// As the file has them.
inline std::vector<float> cells_of(const GridKind& kind) {
  std::vector<float> values;
  values.reserve(kind.cells() * kind.fields);
  for (std::size_t z = 0; z < kind.shape[2]; ++z)
    for (std::size_t y = 0; y < kind.shape[1]; ++y)
      for (std::size_t x = 0; x < kind.shape[0]; ++x)
        for (std::size_t f = 0; f < kind.fields; ++f) values.push_back(kind.stored({x, y, z}) + static_cast<float>(f));
  return values;
}

/// Returns the dimension. With `NC_NAT` it has no variable.
inline int define_axis(int file, const std::string& name, const std::vector<double>& nodes, nc_type type = NC_DOUBLE,
                       const std::string& units = "") {
  int dimension = 0, variable = 0;
  check_netcdf(nc_def_dim(file, name.c_str(), nodes.size(), &dimension));
  if (type == NC_NAT) return dimension;
  check_netcdf(nc_def_var(file, name.c_str(), type, 1, &dimension, &variable));
  if (!units.empty()) check_netcdf(nc_put_att_text(file, variable, "units", units.size(), units.data()));
  check_netcdf(nc_put_var_double(file, variable, nodes.data()));
  return dimension;
}

inline std::vector<double> even_nodes(std::size_t size, double first, double step) {
  std::vector<double> nodes(size);
  for (std::size_t i = 0; i < size; ++i) nodes[i] = first + step * static_cast<double>(i);
  return nodes;
}

/// A compound.
inline nc_type define_floats(int file, std::size_t members) {
  nc_type type = NC_NAT;
  check_netcdf(nc_def_compound(file, members * sizeof(float), "cell", &type));
  for (std::size_t m = 0; m < members; ++m)
    check_netcdf(nc_insert_compound(file, type, ("f" + std::to_string(m)).c_str(), m * sizeof(float), NC_FLOAT));
  return type;
}

/// The variable `z`, deflated if it has a chunk. Both lists go slowest first.
inline int define_cells(int file, nc_type type, std::span<const int> dimensions,
                        const std::vector<std::size_t>& chunk = {}) {
  int variable = 0;
  check_netcdf(nc_def_var(file, "z", type, static_cast<int>(dimensions.size()), dimensions.data(), &variable));
  if (chunk.empty()) return variable;
  check_netcdf(nc_def_var_chunking(file, variable, NC_CHUNKED, chunk.data()));
  check_netcdf(nc_def_var_deflate(file, variable, 1, 1, 2));
  return variable;
}

inline void write_grid(const GridKind& kind, const std::string& path) {
  int file = 0;
  std::vector<int> ids;
  check_netcdf(nc_create(path.c_str(), NC_NETCDF4, &file));
  for (unsigned d = kind.dims; d-- > 0;)
    ids.push_back(define_axis(file, std::array{"x", "y", "depth"}[d],
                              even_nodes(kind.shape[d], kind.origin(d), kind.spacing(d)), NC_DOUBLE,
                              kind.is_longitude(d) ? "degrees_east" : ""));
  const nc_type number = kind.content == Content::packed ? NC_SHORT : NC_FLOAT;
  const int variable = define_cells(file, kind.fields == 1 ? number : define_floats(file, kind.fields), ids,
                                    std::vector<std::size_t>(kind.deflated ? kind.dims : 0, 512));
  if (kind.content != Content::complete)
    check_netcdf(nc_put_att_float(file, variable, "_FillValue", number, 1, &kFillValue));
  if (kind.content == Content::packed) {
    check_netcdf(nc_put_att_float(file, variable, "scale_factor", NC_FLOAT, 1, &kScaleFactor));
    check_netcdf(nc_put_att_float(file, variable, "add_offset", NC_FLOAT, 1, &kAddOffset));
  }
  const std::vector<float> cells = cells_of(kind);
  check_netcdf(kind.fields == 1 ? nc_put_var_float(file, variable, cells.data())
                                : nc_put_var(file, variable, cells.data()));
  check_netcdf(nc_close(file));
}

/// All of `z`, with one call.
inline void read_whole(const std::string& path, void* cells) {
  int file = 0, variable = 0;
  check_netcdf(nc_open(path.c_str(), NC_NOWRITE, &file));
  check_netcdf(nc_inq_varid(file, "z", &variable));
  check_netcdf(nc_get_var(file, variable, cells));
  check_netcdf(nc_close(file));
}

/// The grid's file, written if it is not there yet.
inline std::string provide(const GridKind& kind, const std::string& folder) {
  std::string path = kind.path(folder);
  if (std::filesystem::exists(path)) return path;
  std::filesystem::create_directories(folder);
  write_grid(kind, path + ".part");
  std::filesystem::rename(path + ".part", path);
  return path;
}

inline Index z_order(std::uint64_t code, unsigned dims) {
  Index i{};
  for (unsigned bit = 0; (code >> bit) != 0; ++bit) i[bit % dims] |= ((code >> bit) & 1) << (bit / dims);
  return i;
}

struct Work {
  std::vector<double> positions;
  double expected = 0;         ///< the checksum of the nearest cells' last fields
  double expected_stored = 0;  ///< the same from a library that does not decode
};

/// On a square or a cube. Patterns: mesh (a Z-order walk of this part, as a partitioned mesh is visited),
/// random, and corners (the 2^d reads of one linear interpolation at each mesh point).
inline Work plan(const std::string& pattern, const GridKind& kind, std::size_t points, int part = 0, int parts = 1) {
  const unsigned dims = kind.dims;
  require(dims == 2 || dims == 3, "points are planned on a square or a cube");
  const std::size_t edge = kind.shape[0];
  const auto last_field = static_cast<float>(kind.fields - 1);
  Work work;
  std::mt19937_64 random(part + 1);
  const std::uint64_t cells = dims == 3 ? edge * edge * edge : edge * edge;
  const unsigned corners = pattern == "corners" ? 1U << dims : 1;
  const std::uint64_t share = cells / parts, stops = points / corners;
  for (std::uint64_t p = 0; p < stops; ++p) {
    const Index base = z_order(pattern == "random" ? random() % cells : part * share + p * share / stops, dims);
    for (unsigned corner = 0; corner < corners; ++corner) {
      Index i = base;
      for (unsigned d = 0; d < dims; ++d) {
        i[d] = std::min(i[d] + ((corner >> d) & 1), edge - 1);
        const double steps = static_cast<double>(i[d]) + static_cast<double>(random() % 80) / 100 - 0.4;
        work.positions.push_back(kind.origin(d) + kind.spacing(d) * steps);
      }
      work.expected += checksum_term(kind.value(i) + last_field);
      work.expected_stored += kind.stored(i) + last_field;
    }
  }
  return work;
}

/// A figure of /proc/self/smaps_rollup or /proc/self/status, such as "Pss:", in MiB.
inline double megabytes(const char* file, const std::string& label) {
  std::ifstream in(file);
  double kilobytes = 0;
  for (std::string word; in >> word;)
    if (word == label) in >> kilobytes;
  return kilobytes / 1024;
}

inline double pss_megabytes() { return megabytes("/proc/self/smaps_rollup", "Pss:"); }

}  // namespace perf
