#include <gridcache/collective.hpp>

#include <gridcache/describe.hpp>
#include "base/default_arithmetic.hpp"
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

std::vector<GridDescription> Collective::describe(const GridSpec& spec) const {
  const detail::DefaultArithmetic arithmetic;
  std::vector<GridDescription> levels(spec.levels.size());
  together([&] {
    if (rank() == 0) levels = gridcache::describe(spec);
  });
  if (size() == 1) return levels;
  for (GridDescription& level : levels) level = detail::unpack_description(broadcast(detail::pack_description(level)));
  return levels;
}

Placement Collective::plan(const GridDescription& description, const Options& options) const {
  return detail::plan_placement(detail::alone(), description, options);
}

int process_domain_count() { return static_cast<int>(detail::numa::process_domains().size()); }

}  // namespace gridcache
