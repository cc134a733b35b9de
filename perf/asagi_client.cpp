#include "asagi_client.hpp"

#include <asagi.h>

namespace {

class Client final : public perf::AsagiGrid {
public:
  Client(const char* path, std::size_t fields, unsigned levels)
      : grid_{fields == 1 ? asagi::Grid::create() : asagi::Grid::createArray()}, fields_{fields}, level_{levels - 1} {
    grid_->setParam("INTERPOLATION", "NEAREST");  // as ASAGI does, which ignores it
    for (unsigned level = levels; level-- > 0;)   // in the other order, ASAGI frees level 0 twice
      perf::require(grid_->open(path, level) == asagi::Grid::SUCCESS, "cannot open the grid through asagi.h");
    dims_ = grid_->getDimensions();
  }

  void look_up(const double* points, std::size_t count, float* values) override {
    asagi::Grid& grid = *grid_;
    const std::size_t dims = dims_, fields = fields_;
    const unsigned level = level_;
    if (fields == 1)
      for (std::size_t i = 0; i < count; ++i) values[i] = grid.getFloat(points + i * dims, level);
    else
      for (std::size_t i = 0; i < count; ++i) grid.getBuf(values + i * fields, points + i * dims, level);
  }

private:
  std::unique_ptr<asagi::Grid> grid_;
  std::size_t fields_;
  unsigned level_;
  std::size_t dims_ = 0;
};

}  // namespace

perf::AsagiGrid* perf::open_asagi_grid(const char* path, std::size_t fields, unsigned levels) {
  return new Client{path, fields, levels};
}
