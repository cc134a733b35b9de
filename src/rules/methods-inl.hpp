// The methods' rules: from a fractional index to taps, the nodes that a value is made of, and from the values at the
// taps to the result. See rules.hpp.

/// Rounding: a tie goes to the higher index, as in ASAGI.
template <class Ops>
GRIDCACHE_HOST_DEVICE Node<Ops> nearest_node(Real<Ops> index) {
  return Ops::to_node(Ops::add(index, Ops::splat(0.5)));
}

/// Snapping: the node below a fractional index, and the `weight` of the next. An index that only rounding keeps from a
/// node is that node, with the weight -0.
template <class Ops>
GRIDCACHE_HOST_DEVICE Node<Ops> snap_to_node(const AxisView& axis, Real<Ops> index, Real<Ops>& weight) {
  const auto below = Ops::to_node(index);
  weight = Ops::sub(index, Ops::to_real(below));
  const auto on_node = Ops::less_equal(Ops::min(weight, Ops::sub(Ops::splat(1.0), weight)), Ops::splat(axis.snap));
  if (Ops::none(on_node)) [[likely]]
    return below;
  weight = Ops::select(on_node, Ops::splat(-0.0), weight);
  return Ops::select(on_node, nearest_node<Ops>(index), below);
}

/// Blending. With the weight -0 between equal finite values it leaves them as they are, even both zeros.
template <class Ops>
GRIDCACHE_HOST_DEVICE Real<Ops> blend(Real<Ops> lower, Real<Ops> upper, Real<Ops> weight) {
  return Ops::add(lower, Ops::mul(weight, Ops::sub(upper, lower)));
}

/// The real node for one that may be the virtual node past the seam.
template <class Ops>
GRIDCACHE_HOST_DEVICE Node<Ops> wrap(const AxisView& axis, Node<Ops> node) {
  if (!axis.has_virtual_node) return node;
  return Ops::select(Ops::equal(node, Ops::splat_node(axis.size)), Ops::splat_node(0), node);
}

// A method takes `kTaps` nodes along each axis. `first_tap` finds the first, and the weight. The others follow it:
// `tap` gives each, or the first again for one that has no weight, which is then neither fetched nor past the axis's
// end. `combine` joins the values at the taps, which lie `stride` apart, and ignores those that have no weight.

struct Nearest {
  static constexpr std::size_t kTaps = 1;

  template <class Ops>
  GRIDCACHE_HOST_DEVICE static Node<Ops> first_tap(const AxisView& /*axis*/, Real<Ops> index, Real<Ops>& weight) {
    weight = Ops::splat(0.0);
    return nearest_node<Ops>(index);
  }
  template <class Ops>
  GRIDCACHE_HOST_DEVICE static Node<Ops> tap(std::size_t /*which*/, Node<Ops> first, Real<Ops> /*weight*/) {
    return first;
  }
  template <class Ops>
  GRIDCACHE_HOST_DEVICE static Real<Ops> combine(const double* taps, std::size_t /*stride*/, Real<Ops> /*weight*/) {
    return Ops::load(taps);
  }
};

struct Linear {
  static constexpr std::size_t kTaps = 2;

  template <class Ops>
  GRIDCACHE_HOST_DEVICE static Node<Ops> first_tap(const AxisView& axis, Real<Ops> index, Real<Ops>& weight) {
    return snap_to_node<Ops>(axis, index, weight);
  }
  template <class Ops>
  GRIDCACHE_HOST_DEVICE static Node<Ops> tap(std::size_t which, Node<Ops> first, Real<Ops> weight) {
    if (which == 0) return first;
    const auto has_weight = Ops::less(Ops::splat(0.0), weight);
    // As a branch, so that the cell's load need not wait for the comparison.
    if (__builtin_expect_with_probability(Ops::all(has_weight), true, 0.999)) return Ops::next(first);
    return Ops::select(has_weight, Ops::next(first), first);
  }
  template <class Ops>
  GRIDCACHE_HOST_DEVICE static Real<Ops> combine(const double* taps, std::size_t stride, Real<Ops> weight) {
    const auto lower = Ops::load(taps);
    return Ops::select(Ops::less(Ops::splat(0.0), weight), blend<Ops>(lower, Ops::load(taps + stride), weight), lower);
  }
};

/// The one choice among methods. A new one does not compile until it is listed.
GRIDCACHE_HOST_DEVICE decltype(auto) visit_method(Interpolation interpolation, auto&& visit) {
  switch (interpolation) {
    case Interpolation::nearest: return visit(Nearest{});
    case Interpolation::linear: return visit(Linear{});
  }
  __builtin_unreachable();
}

/// The corners are all combinations of the taps along `axes` axes, numbered with the first axis's tap running fastest.
template <class Method>
constexpr std::size_t corner_count(std::size_t axes) {
  std::size_t corners = 1;
  for (std::size_t axis = 0; axis < axes; ++axis) corners *= Method::kTaps;
  return corners;
}

/// Takes one more axis into the first `known` corners. `extend(corner, tap)` gives each new one.
GRIDCACHE_HOST_DEVICE void add_axis(auto* corners, std::size_t known, std::size_t taps, auto&& extend) {
  for (std::size_t c = 0; c < known; ++c)
    for (std::size_t tap = 1; tap <= taps; ++tap)  // tap 0 last, since it overwrites what the others read
      corners[tap % taps * known + c] = extend(corners[c], tap % taps);
}

/// The order of blending: along the last axis first, and along x last. It overwrites `corners`, which has a `Real` for
/// each. `weight_of(axis)` gives a `Real` too.
template <class Ops, class Method>
GRIDCACHE_HOST_DEVICE Real<Ops> blend_corners(double* corners, std::size_t axes, auto&& weight_of) {
#pragma GCC unroll 4
  for (std::size_t done = 0; done < axes; ++done) {
    const std::size_t axis = axes - 1 - done, kept = corner_count<Method>(axis);
    const auto weight = weight_of(axis);
    for (std::size_t corner = 0; corner < kept; ++corner) {
      double* taps = corners + corner * Ops::kWidth;
      Ops::store(Method::template combine<Ops>(taps, kept * Ops::kWidth, weight), taps);
    }
  }
  return Ops::load(corners);
}
