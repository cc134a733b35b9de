// A process that holds a grid, with no MPI: holder FILE [OPTIONS]. Once it is open, and again for each line of input,
// it prints a line of JSON: the sum of all cells, and the report.
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>

#include <gridcache/grid.hpp>

int main(int argc, char** argv) try {
  if (argc < 2) return 2;
  gridcache::Options options;
  if (argc > 2) options.set_all(argv[2]);
  const auto grid = gridcache::Grid::open(argv[1], options);
  std::string line;
  do {
    double sum = 0;
    std::vector<double> row(grid.axes()[0].size * grid.fields().size());
    gridcache::CellBox box = grid.all_cells();
    for (box.count[1] = 1; box.first[1] < grid.axes()[1].size; ++box.first[1]) {
      grid.read(box, row);
      sum = std::reduce(row.begin(), row.end(), sum);
    }
    const auto report = nlohmann::json::parse(grid.report().json());
    std::cout << nlohmann::json{{"sum", sum}, {"report", report}} << '\n' << std::flush;
  } while (std::getline(std::cin, line));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
