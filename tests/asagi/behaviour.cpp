// Error codes, counters, and the cases where we differ from ASAGI on purpose. With an argument, a read fails.
#include <asagi.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <memory>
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
  EXPECT(at(decoded, 205) == 3 && decoded->getDelta(0) == 1 && decoded->getMax(0) == 210);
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

int main(int argc, char** /*argv*/) {
  if (argc > 1) {
    std::ofstream{"copy.nc"} << std::ifstream{"awkward.nc"}.rdbuf();
    const Owned grid = opened(Grid::create(), "copy.nc", "GRID", "CACHE");
    EXPECT(truncate("copy.nc", 100) == 0);
    at(grid, 200);
    return 0;
  }
  differences();
  codes();
  counters();
  late_thread();
}
