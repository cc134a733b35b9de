// Error codes, counters, and the cases where we differ from ASAGI on purpose. With the argument "cut", a read
// fails; "nearest" expects that of the environment.
#include <asagi.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <memory>
#include <string>
#include <thread>

#include "expect.h"

namespace {

using asagi::Grid;
using Owned = std::unique_ptr<Grid>;

Owned opened(Grid* grid, const char* file, const char* name, const char* value) {
  grid->setParam(name, value);
  EXPECT(grid->open(file) == Grid::SUCCESS);
  return Owned{grid};
}

double at(const Owned& grid, double x) { return grid->getDouble(&x); }

void differences() {
  const Owned decoded = opened(Grid::create(), "awkward.nc", "VALUE_POSITION", "VERTEX_CENTERED");
  EXPECT(at(decoded, 204) == 3.25 && decoded->getDelta(0) == 1 && decoded->getMax(0) == 210);
  for (int again = 0; again < 2; ++again)
    EXPECT(std::isnan(at(decoded, 201)) && at(decoded, -150) == 4 && at(decoded, 220) == 4);
  EXPECT(decoded->getCounter("outside") == 2);
  EXPECT(at(opened(Grid::create(), "awkward.nc", "DECODE", "OFF"), 201) == -9);
  EXPECT(at(opened(Grid::create(Grid::INT), "awkward.nc", "DECODE", "ON"), 202) == 6);

  const double position[3] = {10, 20, 30};
  double doubles[3];
  long longs[3];
  opened(Grid::createArray(Grid::DOUBLE), "material.nc", "VARIABLE", "data")->getBuf(doubles, position);
  opened(Grid::createArray(Grid::LONG), "material.nc", "VARIABLE", "data")->getBuf(longs, position);
  EXPECT(doubles[2] == 30 && longs[1] == 20);
}

/// As easi does it: between the values at the two nearest multiples of `getDelta`.
double interpolated_along_y(Grid& grid, double y) {
  const double delta = grid.getDelta(1), steps = (y - grid.getMin(1)) / delta, below = std::floor(steps);
  const double lower[3] = {0.3, grid.getMin(1) + below * delta, 99}, upper[3] = {0.3, lower[1] + delta, 99};
  return grid.getDouble(lower) * (below + 1 - steps) + grid.getDouble(upper) * (steps - below);
}

void uneven_axes() {
  const Owned grid = opened(Grid::create(), "layers.nc", "VALUE_POSITION", "VERTEX_CENTERED");
  EXPECT(grid->getDelta(0) == 1 && std::abs(interpolated_along_y(*grid, 0.7071) - 8) < 1e-4);
  EXPECT(std::abs(interpolated_along_y(*grid, 6.5) - 5.5) < 1e-6);
  const double position[3] = {0, 6, 0};
  const Owned nearest = opened(Grid::create(), "layers.nc", "INTERPOLATION", "NEAREST");
  EXPECT(nearest->getFloat(position) == 2 && nearest->getDelta(1) == 0.7071);
  EXPECT(opened(Grid::create(Grid::INT), "layers.nc", "INTERPOLATION", "LINEAR")->getInt(position) == 2);

  struct {
    float mu;
    int kind;
  } cell{};
  opened(Grid::createStruct(0, nullptr, nullptr, nullptr), "layers.nc", "VARIABLE", "both")
      ->getBuf(&cell, position + 1);
  EXPECT(cell.mu == 5 && cell.kind == 3);
  float floats[2];
  opened(Grid::createArray(), "layers.nc", "VARIABLE", "both")->getBuf(floats, position + 1);
  EXPECT(floats[0] == 5 && floats[1] == 3);
}

void as_in_asagi() {
  const double position[3] = {1, 2, 0};
  float floats[2];
  const Owned opaque = opened(Grid::createArray(), "layers.nc", "VARIABLE", "raw");
  opaque->getBuf(floats, position);
  EXPECT(opaque->getVarSize() == 8 && floats[0] == 3 && floats[1] == 4 && opaque->getFloat(position) == 3);

  const Owned grid{Grid::create()};
  grid->setParam("VALUE_POSITION", "VERTEX_CENTERED", 1);
  EXPECT(grid->open("displacement.nc") == Grid::SUCCESS && grid->getMin(0) < -0.49 && grid->getFloat(position) == 201);
  grid->setParam("VARIABLE", "b");
  EXPECT(grid->open("displacement.nc") == Grid::SUCCESS && grid->getFloat(position) == -1);
  EXPECT(grid->open("nowhere.nc") == Grid::NOT_OPEN && grid->getFloat(position) == -1);
}

void codes() {
  const Owned grid{Grid::createArray()};
  grid->setParam("CACHE_SIEZ", "1");
  EXPECT(grid->open("nowhere.nc") == Grid::NOT_OPEN && grid->open("material.nc") == Grid::VAR_NOT_FOUND);
  grid->setParam("CACHE_SIZE", "many");
  EXPECT(grid->open("displacement.nc") == Grid::INVALID_VALUE);
  grid->setParam("cache-size", "2");
  EXPECT(grid->open("displacement.nc") == Grid::SUCCESS);
  grid->setParam("VARIABLE", "data", 1);
  EXPECT(grid->open("material.nc", 1) == Grid::WRONG_SIZE);
}

void counters() {
  const double position[3] = {1, 2, 0};
  for (const bool cached : {true, false}) {
    const Owned grid = opened(Grid::create(), "displacement.nc", "GRID", cached ? "CACHE" : "PASS_THROUGH");
    std::thread{[&] {
      for (int i = 0; i < 5; ++i) EXPECT(grid->getFloat(position) == 201);
    }}.join();
    const unsigned long loads = cached ? 1 : 5;
    EXPECT(grid->getCounter("accesses") == 5 && grid->getCounter("file_loads") == loads &&
           grid->getCounter("local_misses") == loads);
    EXPECT(grid->getCounter("local_hits") == 5 - loads && grid->getCounter("node_hits") == 5 - loads);
    EXPECT(grid->getCounter("numa_transfers") + grid->getCounter("mpi_transfers") + grid->getCounter("nonsense") == 0);
  }
}

void late_thread() {
  const Owned grid{Grid::create()};
  grid->setThreads(2);
  std::thread late{[&] {
    sleep(12);
    EXPECT(grid->open("displacement.nc") == Grid::SUCCESS);
  }};
  EXPECT(grid->open("displacement.nc") == Grid::SUCCESS);
  late.join();
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::string{argv[1]} == "nearest") {
    EXPECT(at(opened(Grid::create(), "awkward.nc", "INTERPOLATION", "LINEAR"), 204) == 3);
    return 0;
  }
  if (argc > 1) {
    std::ofstream{"copy.nc"} << std::ifstream{"awkward.nc"}.rdbuf();
    const Owned grid = opened(Grid::create(), "copy.nc", "GRID", "CACHE");
    EXPECT(truncate("copy.nc", 100) == 0);
    at(grid, 200);
    return 0;
  }
  differences();
  uneven_axes();
  as_in_asagi();
  codes();
  counters();
  late_thread();
}
