// Files like a model's forcing: floats in time steps, smooth but for their last digits, which deflate about threefold.
#pragma once

#include <fmt/format.h>

#include "workload.hpp"

namespace perf {

/// Its axes are the indices.
struct Forcing {
  std::size_t edge;
  std::size_t steps;
  std::size_t chunk_edge;  ///< of one step's deflated chunks; 0: contiguous

  [[nodiscard]] std::uint64_t step_bytes() const { return edge * edge * sizeof(float); }

  [[nodiscard]] static float value(std::size_t x, std::size_t y, std::size_t step) {
    const auto wave = [](std::size_t phase) { return phase % 8192 < 4096 ? phase % 4096 : 4096 - phase % 4096; };
    std::uint64_t noise = (x + (y << 20) + (step << 40)) * 0x9E3779B97F4A7C15U;
    noise = (noise ^ noise >> 29) * 0xBF58476D1CE4E5B9U;
    return 256 + static_cast<float>(wave(3 * x + y + 90 * step) + wave(5 * y) + (noise >> 57)) / 128;
  }

  /// The file, written if it is not there yet.
  [[nodiscard]] std::string provide(const std::string& folder) const {
    std::string path = fmt::format("{}/forcing_{}x{}_{}.nc", folder, edge, steps, chunk_edge);
    if (std::filesystem::exists(path)) return path;
    std::filesystem::create_directories(folder);
    int file = 0;
    check_netcdf(nc_create((path + ".part").c_str(), NC_NETCDF4, &file));
    const std::array dimensions{define_axis(file, "step", even_nodes(steps, 0, 1)),
                                define_axis(file, "y", even_nodes(edge, 0, 1)),
                                define_axis(file, "x", even_nodes(edge, 0, 1))};
    const int variable = chunk_edge > 0 ? define_cells(file, NC_FLOAT, dimensions, {1, chunk_edge, chunk_edge})
                                        : define_cells(file, NC_FLOAT, dimensions);
    std::vector<float> cells(edge * edge);
    for (std::size_t step = 0; step < steps; ++step) {
      for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = value(i % edge, i / edge, step);
      check_netcdf(
          nc_put_vara_float(file, variable, Index{step, 0, 0}.data(), Index{1, edge, edge}.data(), cells.data()));
    }
    check_netcdf(nc_close(file));
    std::filesystem::rename(path + ".part", path);
    return path;
  }

  /// As "deflated 3.1x".
  [[nodiscard]] std::string form(const std::string& path) const {
    const auto ratio =
        static_cast<double>(step_bytes() * steps) / static_cast<double>(std::filesystem::file_size(path));
    return chunk_edge == 0 ? "plain" : fmt::format("deflated {:.1f}x", ratio);
  }
};

/// Points on a forcing's nodes in space, and on or halfway between them in time.
struct ForcingPoints {
  std::vector<double> positions;
  std::vector<float> expected;

  void add(std::size_t x, std::size_t y, std::size_t half_steps) {
    positions.insert(positions.end(),
                     {static_cast<double>(x), static_cast<double>(y), static_cast<double>(half_steps) / 2});
    expected.push_back((Forcing::value(x, y, half_steps / 2) + Forcing::value(x, y, (half_steps + 1) / 2)) / 2);
  }
};

}  // namespace perf
