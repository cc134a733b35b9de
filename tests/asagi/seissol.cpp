// As SeisSol does it: many parameters, all threads in open, and a compound read by getBuf.
#include <asagi.h>

#include <string>

#include "expect.h"

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, argc > 1 ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &provided);
  EXPECT(asagi::Grid::nodeLocalRank() >= 0);
  EXPECT(asagi::Grid::startCommThread(-1) == asagi::Grid::SUCCESS);
  EXPECT(asagi::Grid::startCommThread(-1) == asagi::Grid::ALREADY_INITIALIZED);

  asagi::Grid* grid = asagi::Grid::createArray();
  EXPECT(grid->setComm(MPI_COMM_WORLD) == asagi::Grid::SUCCESS);
  EXPECT(grid->setThreads(3) == asagi::Grid::SUCCESS);
  grid->setParam("MPI_COMMUNICATION", "THREAD");
  grid->setParam("NUMA_COMMUNICATION", "CACHE");
  grid->setParam("VALUE_POSITION", "VERTEX_CENTERED");
  for (int d = 0; d < 256; ++d) grid->setParam(("BLOCK_SIZE_" + std::to_string(d)).c_str(), "64");
  grid->setParam("CACHE_SIZE", "128");
  grid->setParam("VARIABLE", "data");
#pragma omp parallel num_threads(3)
  EXPECT(grid->open("material.nc") == asagi::Grid::SUCCESS);

  EXPECT(grid->getDimensions() == 3 && grid->getVarSize() == 12);
  EXPECT(grid->getMin(2) == 0 && grid->getMax(2) == 390 && grid->getDelta(2) == 10);
#pragma omp parallel for num_threads(4)
  for (int i = 0; i < 64000; ++i) {
    const int node[3] = {10 * (i % 40), 10 * (i / 1600), 10 * (i / 40 % 40)};
    const double position[3] = {node[0] * 0.99, node[1] * 0.99, node[2] * 0.99};
    float cell[3];
    grid->getBuf(cell, position);
    EXPECT(cell[0] == node[0] && cell[1] == node[1] && cell[2] == node[2]);
  }
  EXPECT(grid->getCounter("accesses") == 64000);
  delete grid;

  // One miss may bring several blocks.
  grid = asagi::Grid::createArray();
  grid->setComm(MPI_COMM_WORLD);
  grid->setParam("VARIABLE", "data");
  EXPECT(grid->open("material.nc") == asagi::Grid::SUCCESS);
  for (int i = 0; i < 40; ++i) {
    const double position[3] = {0, 0, 10.0 * i};
    EXPECT(grid->getFloat(position) == 0 && grid->getCounter("local_hits") <= grid->getCounter("accesses") &&
           grid->getCounter("node_hits") <= grid->getCounter("accesses"));
  }
  delete grid;
  asagi::Grid::stopCommThread();
  MPI_Finalize();
}
