#include "comm/halo/halo_geometry.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace gridcache::detail {
namespace {

bool is_full(const HaloWidth& width) { return width.lower == kFullShadow || width.upper == kFullShadow; }

}  // namespace

HaloGeometry::HaloGeometry(std::vector<HaloDimension> dimensions, bool corners, int rank)
    : dimensions_{std::move(dimensions)}, corners_{corners} {
  for (std::size_t d = 0; d < dimensions_.size(); rank /= dimensions_[d++].ranks) {
    place_.push_back(rank % dimensions_[d].ranks);
    const Range own = own_range(d, place_[d]), kept = reach(d, place_[d], dimensions_[d].width);
    owned_.first.push_back(own.first);
    owned_.count.push_back(own.end - own.first);
    stored_.first.push_back(kept.first);
    stored_.count.push_back(kept.end - kept.first);
  }
}

HaloGeometry::Range HaloGeometry::own_range(std::size_t d, int place) const {
  const HaloDimension& dimension = dimensions_[d];
  return {part_begin(dimension.extent, place, dimension.ranks),
          part_begin(dimension.extent, place + 1, dimension.ranks)};
}

HaloGeometry::Range HaloGeometry::reach(std::size_t d, int place, const HaloWidth& width) const {
  const Range own = own_range(d, place);
  if (own.first == own.end) return own;
  return is_full(width) ? Range{0, dimensions_[d].extent} : Range{own.first - width.lower, own.end + width.upper};
}

void HaloGeometry::for_each_need(std::size_t d, int place, const HaloWidth& width, auto&& visit) const {
  const HaloDimension& dimension = dimensions_[d];
  const Range own = own_range(d, place);
  Range needed = reach(d, place, width);
  if (!dimension.periodic || is_full(dimension.width))
    needed = {std::max<std::int64_t>(needed.first, 0), std::min(needed.end, dimension.extent)};
  for (std::int64_t index = needed.first; index < needed.end;) {
    const std::int64_t wrapped = (index % dimension.extent + dimension.extent) % dimension.extent;
    const auto owner = static_cast<int>(part_of(dimension.extent, wrapped, dimension.ranks));
    const std::int64_t count = std::min(own_range(d, owner).end - wrapped, needed.end - index);
    visit(owner, index, wrapped, count, index != own.first);
    index += count;
  }
}

std::map<int, HaloTraffic> HaloGeometry::traffic(const std::vector<HaloWidth>& widths) const {
  if (!widths.empty() && widths.size() != dimensions_.size())
    fail(ErrorKind::usage, "an exchange needs {} widths, not {}", dimensions_.size(), widths.size());
  std::vector<std::vector<Segment>> given(dimensions_.size()), needed(dimensions_.size());
  for (std::size_t d = 0; d < dimensions_.size(); ++d) {
    const HaloWidth& most = dimensions_[d].width;
    const HaloWidth width = widths.empty() ? most : widths[d];
    const bool within = width.lower >= 0 && width.upper >= 0 &&
                        (is_full(most) || (width.lower <= most.lower && width.upper <= most.upper));
    if (!(within || (is_full(width) && is_full(most))))
      fail(ErrorKind::usage, "widths of {} and {} along dimension {} are not within the halo's", width.lower,
           width.upper, d);
    for (int place = 0; place < dimensions_[d].ranks; ++place)
      for_each_need(d, place, width,
                    [&](int owner, std::int64_t index, std::int64_t wrapped, std::int64_t count, bool is_ghost) {
                      if (place == place_[d]) needed[d].push_back({owner, index - stored_.first[d], count, is_ghost});
                      if (owner == place_[d]) given[d].push_back({place, wrapped - stored_.first[d], count, is_ghost});
                    });
  }
  std::map<int, HaloTraffic> traffic;
  add_pieces(given, traffic, &HaloTraffic::own);
  add_pieces(needed, traffic, &HaloTraffic::ghosts);
  return traffic;
}

void HaloGeometry::add_pieces(const std::vector<std::vector<Segment>>& segments, std::map<int, HaloTraffic>& traffic,
                              HaloPieces HaloTraffic::* side) const {
  IndexBox choices;
  for (std::size_t d = 0; d < segments.size(); ++d) choices.count[d] = std::ssize(segments[d]);
  for_each_index(choices, [&](const Index& choice) {
    IndexBox box;
    int other = 0, ghost_dimensions = 0, narrow_ghost_dimensions = 0;
    for (std::size_t d = segments.size(); d-- > 0;) {
      const Segment& segment = segments[d][static_cast<std::size_t>(choice[d])];
      box.first[d] = segment.first;
      box.count[d] = segment.count;
      other = other * dimensions_[d].ranks + segment.other;
      ghost_dimensions += segment.is_ghost ? 1 : 0;
      narrow_ghost_dimensions += segment.is_ghost && !is_full(dimensions_[d].width) ? 1 : 0;
    }
    if (ghost_dimensions > 0 && (corners_ || narrow_ghost_dimensions <= 1)) (traffic[other].*side).push_back(box);
  });
}

}  // namespace gridcache::detail
