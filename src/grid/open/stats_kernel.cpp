#include "grid/open/stats_kernel.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "grid/open/stats_kernel.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace gridcache::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Takes whole vectors, and returns the rest.
template <class Tag>
HWY_INLINE std::span<double> survey_vectors(Tag tag, std::span<double> values, ValueRange& range) {
  auto least = hn::Set(tag, range.least), most = hn::Set(tag, range.most);
  std::size_t count = 0;
  for (; values.size() >= hn::Lanes(tag); values = values.subspan(hn::Lanes(tag))) {
    const auto value = hn::LoadU(tag, values.data());
    const auto missing = hn::IsNaN(value);
    least = hn::Min(least, hn::IfThenElse(missing, hn::Set(tag, kInfinity), value));
    most = hn::Max(most, hn::IfThenElse(missing, hn::Set(tag, -kInfinity), value));
    count += hn::Lanes(tag) - hn::CountTrue(tag, missing);
    hn::StoreU(hn::IfThenZeroElse(missing, value), tag, values.data());
  }
  range = {range.count + static_cast<std::int64_t>(count), hn::GetLane(hn::MinOfLanes(tag, least)),
           hn::GetLane(hn::MaxOfLanes(tag, most))};
  return values;
}

void survey(std::span<double> values, ValueRange& range) {
  survey_vectors(hn::CappedTag<double, 1>{}, survey_vectors(hn::ScalableTag<double>{}, values, range), range);
}

}  // namespace gridcache::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace gridcache::detail {

HWY_EXPORT(survey);

void survey(std::span<double> values, ValueRange& range) { HWY_DYNAMIC_DISPATCH(survey)(values, range); }

}  // namespace gridcache::detail
#endif
