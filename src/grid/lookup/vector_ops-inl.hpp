// The rules for one SIMD target. It has no guard, since a source file includes it once for each target.
#include <hwy/highway.h>

#include "grid/lookup/passes.hpp"
#include "rules/rules.hpp"

HWY_BEFORE_NAMESPACE();
namespace gridcache::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// The vector of `read(first)`, `read(first + 1)` and so on. Most processors gather more slowly than this.
template <class Tag>
HWY_INLINE hn::Vec<Tag> from_lanes(Tag tag, auto&& read, std::size_t first = 0) {
  if constexpr (hn::MaxLanes(Tag{}) == 1) {
    const hn::TFromD<Tag> number = read(first);  // NOLINT(bugprone-signed-char-misuse): a number, and no character
    return hn::LoadU(tag, &number);
  } else {
#if HWY_TARGET != HWY_SCALAR  // which has one lane, and no Combine
    const hn::Half<Tag> half;
    return hn::Combine(tag, from_lanes(half, read, first + hn::Lanes(half)), from_lanes(half, read, first));
#endif
  }
}

/// `ScalarOps` on up to `MostLanes` points at once. Nodes are whole doubles.
template <std::size_t MostLanes>
struct HighwayOps {
  using Tag = hn::CappedTag<double, MostLanes>;
  using Real = hn::Vec<Tag>;
  using Node = Real;
  using Mask = hn::Mask<Tag>;
  static constexpr std::size_t kWidth = MostLanes;

  HWY_INLINE static std::size_t lanes() { return hn::Lanes(Tag{}); }
  HWY_INLINE static Real splat(double number) { return hn::Set(Tag{}, number); }
  HWY_INLINE static Real load(const double* from) { return hn::LoadU(Tag{}, from); }
  HWY_INLINE static void store(Real real, double* to) { hn::StoreU(real, Tag{}, to); }

  HWY_INLINE static Real add(Real a, Real b) { return hn::Add(a, b); }
  HWY_INLINE static Real sub(Real a, Real b) { return hn::Sub(a, b); }
  HWY_INLINE static Real mul(Real a, Real b) { return hn::Mul(a, b); }
  HWY_INLINE static Real div(Real a, Real b) { return hn::Div(a, b); }
  HWY_INLINE static Real abs(Real a) { return hn::Abs(a); }
  HWY_INLINE static Real floor(Real a) { return hn::Floor(a); }
  HWY_INLINE static Real each(Real a, auto&& function) {
    std::array<double, MostLanes> numbers;
    store(a, numbers.data());
    return from_lanes(Tag{}, [&](std::size_t lane) { return function(numbers[lane]); });
  }
  // For a NaN as `a`, x86 gives `b` as the second operand, and other 64-bit targets as the only number.
  HWY_INLINE static Real min(Real a, Real b) { return hn::Min(a, b); }
  HWY_INLINE static Real max(Real a, Real b) { return hn::Max(a, b); }

  HWY_INLINE static Node to_node(Real real) { return hn::Floor(real); }
  HWY_INLINE static Real to_real(Node node) { return node; }
  HWY_INLINE static Node splat_node(std::int64_t node) { return splat(static_cast<double>(node)); }
  HWY_INLINE static Node next(Node node) { return add(node, splat(1)); }

  HWY_INLINE static Mask equal(Real a, Real b) { return hn::Eq(a, b); }
  HWY_INLINE static Mask less(Real a, Real b) { return hn::Lt(a, b); }
  HWY_INLINE static Mask less_equal(Real a, Real b) { return hn::Le(a, b); }
  HWY_INLINE static Mask is_nan(Real a) { return hn::IsNaN(a); }
  HWY_INLINE static Mask both(Mask a, Mask b) { return hn::And(a, b); }
  HWY_INLINE static Mask either(Mask a, Mask b) { return hn::Or(a, b); }
  HWY_INLINE static Mask negate(Mask a) { return hn::Not(a); }
  HWY_INLINE static Mask no_lane() { return hn::FirstN(Tag{}, 0); }
  HWY_INLINE static bool all(Mask mask) { return hn::AllTrue(Tag{}, mask); }
  HWY_INLINE static bool none(Mask mask) { return hn::AllFalse(Tag{}, mask); }

  HWY_INLINE static Real select(Mask mask, Real yes, Real no) { return hn::IfThenElse(mask, yes, no); }
  HWY_INLINE static Real zero_unless(Mask mask, Real real) { return hn::IfThenElseZero(mask, real); }
};

using Ops = HighwayOps<kLanes>;
using Vector = Ops::Real;

namespace rules {
#include "rules/locating-inl.hpp"
#include "rules/methods-inl.hpp"
#include "rules/values-inl.hpp"
}  // namespace rules

}  // namespace gridcache::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
