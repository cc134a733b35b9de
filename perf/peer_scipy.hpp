// Runs peer_scipy.py.
#pragma once

#include "harness.hpp"

namespace perf {

struct ScipyTimes {
  double first_open_seconds = kNone;  ///< into fresh pages, as for any whole process
  double open_seconds = kNone;
  double point_nanoseconds = kNone;
  double text_nanoseconds = kNone;  ///< to read a point from CSV, and write it with its values
};

/// `positions` are fractional indices, which spares SciPy the axes. The last field's values must add up to `sum`.
inline ScipyTimes time_scipy(const std::string& grid_path, const std::vector<double>& positions, bool linear,
                             std::size_t batch, double sum) {
  const std::string points_path = grid_path + ".points";
  std::ofstream{points_path, std::ios::binary}.write(reinterpret_cast<const char*>(positions.data()),
                                                     static_cast<std::streamsize>(positions.size() * sizeof(double)));
  const std::string script = PERF_SOURCE_DIR "/peer_scipy.py";
  const auto words = output_of({script, grid_path, points_path, linear ? "1" : "0", std::to_string(batch)});
  std::filesystem::remove(points_path);
  require(words.size() == 5 && std::abs(std::stod(words[4]) / sum - 1) < 1e-6, "SciPy finds other values");
  return {std::stod(words[0]), std::stod(words[1]), std::stod(words[2]), std::stod(words[3])};
}

}  // namespace perf
