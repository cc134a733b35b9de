// Prints what a library that offers <asagi.h> answers on even, unpacked grids: codes, bounds and values, for every
// type and many parameters. Linked to us and to ASAGI, it must print the same. Usage: asagi_answers FOLDER
#include <asagi.h>

#include <memory>

#include "workload.hpp"

namespace {

using asagi::Grid;
using perf::check_netcdf;
using Parameters = std::vector<std::pair<const char*, const char*>>;

struct TestAxis {
  std::size_t size;
  double first, step;
  nc_type type;  ///< NC_NAT: no variable
};

/// With `members` > 0 the cell is a compound of that many floats.
std::string write(const std::string& path, const std::vector<TestAxis>& axes, nc_type type, std::size_t members = 0) {
  int file = 0;
  check_netcdf(nc_create(path.c_str(), NC_NETCDF4, &file));
  std::vector<int> ids;
  std::size_t cells = 1;
  for (const TestAxis& axis : axes) {
    const std::string name(1, static_cast<char>('a' + ids.size()));
    ids.insert(ids.begin(),
               perf::define_axis(file, name, perf::even_nodes(axis.size, axis.first, axis.step), axis.type));
    cells *= axis.size;
  }
  const int variable = perf::define_cells(file, members > 0 ? perf::define_floats(file, members) : type, ids);
  std::vector<double> values(cells * std::max<std::size_t>(members, 1));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<double>(i * 37 % 1259) / 10;
  check_netcdf(members > 0 ? nc_put_var(file, variable, std::vector<float>(values.begin(), values.end()).data())
                           : nc_put_var_double(file, variable, values.data()));
  check_netcdf(nc_close(file));
  return path;
}

/// `numbers` also asks `getInt` and its kin, with which ASAGI overruns its stack on an array.
void ask(const std::string& label, Grid* created, const std::string& path, const std::vector<TestAxis>& axes,
         const Parameters& parameters, bool numbers) {
  const std::unique_ptr<Grid> grid{created};
  for (const auto& [name, value] : parameters) grid->setParam(name, value);
  const Grid::Error code = grid->open(path.c_str());
  std::printf("== %s: code %d\n", label.c_str(), code);
  if (code != Grid::SUCCESS) return;
  std::printf("dimensions %u, size %u\n", grid->getDimensions(), grid->getVarSize());
  for (unsigned d = 0; d < axes.size(); ++d)
    std::printf("axis %.17g %.17g %.17g\n", grid->getMin(d), grid->getMax(d), grid->getDelta(d));

  std::mt19937_64 random{1};
  std::vector<double> point(axes.size());
  std::vector<unsigned char> cell(grid->getVarSize());
  for (int p = 0; p < 300; ++p) {
    for (std::size_t d = 0; d < axes.size(); ++d) {  // half the coordinates are nodes or ties, and some are outside
      const double position = static_cast<double>(random() % (2 * axes[d].size + 6)) / 2 - 2;
      point[d] = axes[d].first +
                 axes[d].step * (position + (random() % 2 == 0 ? 0 : static_cast<double>(random() % 1000) / 2000));
    }
    const double* x = point.data();
    grid->getBuf(cell.data(), x);
    for (const unsigned char byte : cell) std::printf("%02x", byte);
    if (numbers)
      std::printf(" %d %d %ld %.9g %.17g", grid->getByte(x), grid->getInt(x), grid->getLong(x), grid->getFloat(x),
                  grid->getDouble(x));
    std::printf("\n");
  }
  std::printf("accesses %lu, unknown counter %lu\n", grid->getCounter("accesses"), grid->getCounter("nonsense"));
}

void compare_values(const std::string& path) {
  const std::vector<std::vector<TestAxis>> shapes{
      {{70, -3.3, 0.1, NC_DOUBLE}},
      {{9, 5, -0.25, NC_DOUBLE}, {131, -66, 1.0 / 12, NC_FLOAT}},
      {{5, 0, 1, NC_NAT}, {1, 7, 1, NC_DOUBLE}, {6, 100, 30, NC_INT}},
      {{3, 1e6, 25, NC_FLOAT}, {4, 0, -1.0 / 3, NC_DOUBLE}, {5, -1, 0.7, NC_DOUBLE}, {2, 0, 1, NC_DOUBLE}}};
  const std::vector<Parameters> settings{
      {},
      {{"value-position", "vertex-centered"}},
      {{"GRID", "CACHE"}, {"CACHE_SIZE", "4"}, {"BLOCK_SIZE_0", "2"}, {"BLOCK_SIZE_1", "-1"}},
      {{"grid", "pass_through"}, {"VALUE_POSITION", "VERTEX_CENTERED"}, {"NO_SUCH_NAME", "1"}},
      {{"TIME_DIMENSION", "0"}, {"MPI_COMMUNICATION", "OFF"}, {"NUMA_COMMUNICATION", "OFF"}}};
  for (const auto& axes : shapes)
    for (std::size_t s = 0; s < settings.size(); ++s) {
      const std::string label = std::to_string(axes.size()) + "-D, setting " + std::to_string(s);
      for (const nc_type stored : {NC_BYTE, NC_SHORT, NC_INT, NC_INT64, NC_FLOAT, NC_DOUBLE}) {
        write(path, axes, stored);
        for (const Grid::Type type : {Grid::BYTE, Grid::INT, Grid::LONG, Grid::FLOAT, Grid::DOUBLE})
          ask(label + ", stored " + std::to_string(stored) + " as " + std::to_string(type), Grid::create(type), path,
              axes, settings[s], true);
      }
      ask(label + ", array of one double", Grid::createArray(Grid::DOUBLE), path, axes, settings[s], false);
      write(path, axes, NC_NAT, 3);
      ask(label + ", array", Grid::createArray(), path, axes, settings[s], false);
      unsigned length = 3;
      unsigned long displacement = 0;
      Grid::Type type = Grid::FLOAT;
      ask(label + ", struct", Grid::createStruct(1, &length, &displacement, &type), path, axes, settings[s], false);
    }
}

void compare_codes(const std::string& path) {
  const std::vector<TestAxis> axes{{4, 0, 1, NC_DOUBLE}};
  ask("no file", Grid::create(), path + ".absent", axes, {}, true);
  ask("no variable", Grid::create(), write(path, axes, NC_FLOAT), axes, {{"VARIABLE", "depth"}}, true);
  ask("eight dimensions", Grid::create(), write(path, std::vector<TestAxis>(8, {2, 0, 1, NC_NAT}), NC_FLOAT), {}, {},
      true);
  const std::unique_ptr<Grid> levels{Grid::createArray()};
  std::printf("level 0: code %d\n", levels->open(write(path, axes, NC_NAT, 2).c_str(), 0));
  std::printf("level 1 of another size: code %d\n", levels->open(write(path + "1", axes, NC_NAT, 3).c_str(), 1));
  std::printf("first thread: code %d\n", Grid::startCommThread(1 << 20));
  std::printf("second thread: code %d\n", Grid::startCommThread(1 << 20));
  Grid::stopCommThread();
  std::printf("node-local rank %d\n", Grid::nodeLocalRank());
}

}  // namespace

int main(int argc, char** argv) {
  perf::require(argc == 2, "usage: asagi_answers FOLDER");
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  const std::string path = std::string{argv[1]} + "/answers.nc";
  compare_values(path);
  compare_codes(path);
  MPI_Finalize();
}
