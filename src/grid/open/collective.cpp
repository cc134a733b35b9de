#include <gridcache/collective.hpp>

#include <gridcache/describe.hpp>
#include "grid/open/decision.hpp"
#include "model/description_archive.hpp"
#include "numa/topology.hpp"

namespace gridcache {

Collective::~Collective() = default;

std::vector<std::string> Collective::gather(std::string part) const {
  std::vector<std::string> parts;
  parts.push_back(std::move(part));  // a braced list would copy it
  return parts;
}

std::unique_ptr<Collective> Collective::split(int /*color*/) const { return std::make_unique<Collective>(); }

GridDescription Collective::describe(const LevelSpec& level) const {
  std::string packed;
  together([&] {
    if (rank() == 0) packed = detail::pack_description(gridcache::describe(level.file, level.options));
  });
  return detail::unpack_description(broadcast(std::move(packed)));
}

Placement Collective::plan(const GridDescription& description, const Options& options) const {
  return detail::plan_placement(detail::alone(), description, options);
}

int process_domain_count() { return static_cast<int>(detail::numa::process_domains().size()); }

}  // namespace gridcache
