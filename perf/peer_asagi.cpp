#include "peer_asagi.hpp"

#ifdef PERF_WITH_ASAGI
#include <asagi.h>

#include "workload.hpp"

namespace {

class Peer final : public perf::AsagiGrid {
public:
  explicit Peer(asagi::Grid* grid) : grid_{grid} {}

  void look_up(const double* points, std::size_t count, std::size_t dims, std::size_t fields, float* values) override {
    if (fields == 1)
      for (std::size_t i = 0; i < count; ++i) values[i] = grid_->getFloat(points + i * dims);
    else
      for (std::size_t i = 0; i < count; ++i) grid_->getBuf(values + i * fields, points + i * dims);
  }

private:
  std::unique_ptr<asagi::Grid> grid_;
};

}  // namespace

std::unique_ptr<perf::AsagiGrid> perf::open_with_asagi(const std::string& path, std::size_t fields) {
  asagi::Grid* grid = fields == 1 ? asagi::Grid::create() : asagi::Grid::createArray();
  auto peer = std::make_unique<Peer>(grid);
  require(grid->open(path.c_str()) == asagi::Grid::SUCCESS, "ASAGI cannot open the grid");
  return peer;
}
#else
std::unique_ptr<perf::AsagiGrid> perf::open_with_asagi(const std::string& /*path*/, std::size_t /*fields*/) {
  return nullptr;
}
#endif
