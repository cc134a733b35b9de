#include "grid/open/grid_state.hpp"

#include "base/default_arithmetic.hpp"
#include "base/fail.hpp"
#include "model/level_match.hpp"

namespace gridcache::detail {

void OpenLevel::close() {
  if (const auto on_close = std::exchange(ending.on_close, nullptr)) on_close();
  level.cells.close();
  ending.while_open.reset();
}

Grid GridState::make_grid(std::vector<std::shared_ptr<OpenLevel>> levels) {
  const DefaultArithmetic arithmetic;
  if (levels.empty()) fail(ErrorKind::levels, "a grid needs at least one level");
  std::vector<const Level*> lookups{&levels.front()->level};
  for (std::size_t finer = 1; finer < levels.size(); ++finer) {
    for (const std::size_t coarser : {std::size_t{0}, finer - 1})
      require_match(levels[coarser]->level.description, levels[finer]->level.description);
    lookups.push_back(&levels[finer]->level);
  }
  auto state = std::make_shared<GridState>();
  state->levels = std::move(levels);
  if (lookups.size() > 1) state->nested = nest(std::move(lookups));
  return Grid{std::move(state)};
}

}  // namespace gridcache::detail
