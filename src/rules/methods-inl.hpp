// The methods' rules: from a fractional index to taps, the nodes that a value is made of, and from the values at the
// taps to the result. See rules.hpp.

/// Rounding: an index that is halfway goes to the higher node, as in ASAGI.
template <class Ops>
GRIDCACHE_HOST_DEVICE Node<Ops> nearest_node(const auto& axis, Real<Ops> index) {
  return Ops::to_node(Ops::add(index, Ops::splat(axis.half)));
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
  return Ops::select(on_node, nearest_node<Ops>(axis, index), below);
}

/// Blending. With the weight -0 between equal finite values it leaves them as they are, even both zeros.
/// Beside an infinite value the result is that one. Without `MayBeInfinite` it is quicker, and may be NaN there.
template <class Ops, bool MayBeInfinite = true>
GRIDCACHE_HOST_DEVICE Real<Ops> blend(Real<Ops> lower, Real<Ops> upper, Real<Ops> weight) {
  const auto finite = MayBeInfinite ? Ops::min(Ops::max(lower, Ops::splat(-DBL_MAX)), Ops::splat(DBL_MAX)) : lower;
  return Ops::add(lower, Ops::mul(weight, Ops::sub(upper, finite)));
}

/// The real node for one that may be the virtual node past the seam.
template <class Ops>
GRIDCACHE_HOST_DEVICE Node<Ops> wrap(const AxisView& axis, Node<Ops> node) {
  if (!axis.has_virtual_node) return node;
  return Ops::select(Ops::equal(node, Ops::splat_node(axis.size)), Ops::splat_node(0), node);
}

// A method takes `kTaps` nodes along each axis, from indices of the kind `kIndexing`. `first_tap` finds the
// first, and the weight. The others follow it: `tap` gives each, or the first again for one that has no weight, which
// is then neither fetched nor past the axis's end. `combine` joins the values at the taps, which lie `stride` apart,
// and ignores those that have no weight.

struct Nearest {
  static constexpr std::size_t kTaps = 1;
  static constexpr Indexing kIndexing = Indexing::by_cell;
  template <class Ops>
  GRIDCACHE_HOST_DEVICE static Node<Ops> first_tap(const AxisView& axis, Real<Ops> index, Real<Ops>& weight) {
    weight = Ops::splat(0.0);
    return nearest_node<Ops>(axis, index);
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
  static constexpr Indexing kIndexing = Indexing::between_nodes;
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

/// `Linear` for directions. A result that has passed the end of the circle is brought back: to a half turn either side
/// of 0 if one of the two is negative, and else to the turn from 0.
struct ShorterArc : Linear {
  double circle = kFullCircle;

  /// What to take from an angle so that it lies in the turn that begins at `start`.
  template <class Ops>
  [[nodiscard]] GRIDCACHE_HOST_DEVICE Real<Ops> whole_turns(Real<Ops> angle, Real<Ops> start) const {
    return Ops::mul(Ops::splat(circle), Ops::floor(Ops::div(Ops::sub(angle, start), Ops::splat(circle))));
  }
  template <class Ops>
  GRIDCACHE_HOST_DEVICE Real<Ops> combine(const double* taps, std::size_t stride, Real<Ops> weight) const {
    const auto lower = Ops::load(taps), upper = Ops::load(taps + stride), zero = Ops::splat(0.0);
    const auto half_back = Ops::splat(-circle / 2), difference = Ops::sub(upper, lower);
    const auto is_direct = Ops::less_equal(Ops::abs(difference), Ops::splat(circle / 2));
    const auto detour = Ops::select(is_direct, zero, whole_turns<Ops>(difference, half_back));
    const auto blended = blend<Ops>(lower, Ops::sub(upper, detour), weight);
    const auto start = Ops::select(Ops::less(Ops::min(lower, upper), zero), half_back, zero);
    const auto result = Ops::select(is_direct, blended, Ops::sub(blended, whole_turns<Ops>(blended, start)));
    return Ops::select(Ops::less(zero, weight), result, lower);
  }
};

/// `Linear`'s taps for classes, of which it takes one. Its weights are those of `weight_of`.
struct NearestTap : Linear {
  /// Whether the nearest cell is no tap at all. That is so at a node that lies on the edge of the next cell.
  GRIDCACHE_HOST_DEVICE static bool is_past_taps(double class_weight, double weight) {
    return class_weight > 0 && weight <= 0;
  }
  /// 1 if the node after the first tap is the nearest cell of a shifted coordinate, else 0.
  GRIDCACHE_HOST_DEVICE static double weight_of(const AxisView& axis, double shifted) {
    bool inside = true;
    double weight = 0;
    const auto first =
        first_tap<ScalarOps>(axis, locate<ScalarOps, Indexing::between_nodes>(axis, shifted, inside), weight);
    const auto nearest = nearest_node<ScalarOps>(axis, locate<ScalarOps, Indexing::by_cell>(axis, shifted, inside));
    return nearest > first ? 1 : 0;
  }
  template <class Ops>
  GRIDCACHE_HOST_DEVICE static Real<Ops> combine(const double* taps, std::size_t stride, Real<Ops> weight) {
    return Ops::select(Ops::less(Ops::splat(0.0), weight), Ops::load(taps + stride), Ops::load(taps));
  }
};

/// How one field is blended from a method's taps.
GRIDCACHE_HOST_DEVICE decltype(auto) visit_blending(Nearest method, const FieldView& /*field*/, auto&& visit) {
  return visit(method);
}
GRIDCACHE_HOST_DEVICE decltype(auto) visit_blending(Linear method, const FieldView& field, auto&& visit) {
  if (field.categorical) return visit(NearestTap{});
  return field.circle > 0 ? visit(ShorterArc{{}, field.circle}) : visit(method);
}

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
GRIDCACHE_HOST_DEVICE Real<Ops> blend_corners(double* corners, std::size_t axes, auto&& weight_of, Method method = {}) {
#pragma GCC unroll 4
  for (std::size_t done = 0; done < axes; ++done) {
    const std::size_t axis = axes - 1 - done, kept = corner_count<Method>(axis);
    const auto weight = weight_of(axis);
    for (std::size_t corner = 0; corner < kept; ++corner) {
      double* taps = corners + corner * Ops::kWidth;
      Ops::store(method.template combine<Ops>(taps, kept * Ops::kWidth, weight), taps);
    }
  }
  return Ops::load(corners);
}
