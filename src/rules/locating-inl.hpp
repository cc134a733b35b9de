// The locator's rules: from a coordinate to a fractional index, which counts nodes from 0. See rules.hpp.

/// False for NaN.
template <class Ops>
GRIDCACHE_HOST_DEVICE Mask<Ops> within(const auto& interval, Real<Ops> x) {
  return Ops::both(Ops::less_equal(Ops::splat(interval.min), x), Ops::less_equal(x, Ops::splat(interval.max)));
}

/// Bounds: whether a coordinate, once it is shifted, is inside.
template <class Ops>
GRIDCACHE_HOST_DEVICE Mask<Ops> within_bounds(const AxisView& axis, Real<Ops> x) {
  return within<Ops>(axis.bounds, x);
}

/// What to add to a longitude, in whole turns, to bring it nearest to `target`.
template <class Ops>
GRIDCACHE_HOST_DEVICE Real<Ops> turns_towards(double target, Real<Ops> longitude) {
  const auto circle = Ops::splat(kFullCircle);
  const auto turns = Ops::div(Ops::sub(Ops::splat(target), longitude), circle);
  return Ops::mul(circle, Ops::floor(Ops::add(turns, Ops::splat(0.5))));
}

/// The first step of `shift_longitude`, and all that most longitudes need. It leaves other axes' coordinates alone.
template <class Ops>
GRIDCACHE_HOST_DEVICE Real<Ops> turn_once(const AxisView& axis, Real<Ops> x) {
  const auto east = Ops::zero_unless(Ops::less(x, Ops::splat(axis.unshifted.min)), Ops::splat(axis.circle));
  const auto west = Ops::zero_unless(Ops::less(Ops::splat(axis.unshifted.max), x), Ops::splat(axis.circle));
  return Ops::add(x, Ops::sub(east, west));
}

/// The longitude shift: by whole turns onto the axis, or else nearest to its middle, so that a point beside a region is
/// clamped to its near side. NaN and infinity stay as they are.
template <class Ops>
GRIDCACHE_HOST_DEVICE Real<Ops> shift_longitude(const AxisView& axis, Real<Ops> x) {
  if (axis.circle == 0) return x;
  const auto turned = turn_once<Ops>(axis, x);
  const auto arrived = within<Ops>(axis.unshifted, turned);
  if (Ops::all(arrived)) [[likely]]
    return turned;

  // Past a billion degrees, adding the turns would round the fraction away.
  auto reduced = x;
  if (!Ops::all(Ops::less_equal(Ops::abs(x), Ops::splat(1e9))))
    reduced = Ops::each(x, [](double one) { return std::fabs(one) > 1e9 ? std::fmod(one, kFullCircle) : one; });
  const auto shifted = Ops::add(reduced, turns_towards<Ops>((axis.span.min + axis.span.max) / 2, reduced));
  return Ops::select(arrived, turned, Ops::select(Ops::is_nan(shifted), x, shifted));
}

/// Takes any coordinate, even NaN, to one that has a fractional index.
template <class Ops>
GRIDCACHE_HOST_DEVICE Real<Ops> clamp_to_span(const AxisView& axis, Real<Ops> x) {
  return Ops::min(Ops::max(x, Ops::splat(axis.span.min)), Ops::splat(axis.span.max));
}

/// The fractional index on an even axis.
template <class Ops>
GRIDCACHE_HOST_DEVICE Real<Ops> even_index(const auto& axis, Real<Ops> x) {
  return Ops::mul(Ops::sub(x, Ops::splat(axis.origin)), Ops::splat(axis.inverse_step));
}

GRIDCACHE_HOST_DEVICE std::int64_t bucket_of(const SegmentTableView& table, double rising) {
  return static_cast<std::int64_t>((rising - table.lowest) * table.buckets_per_unit);
}

/// The segment of a rising coordinate within the axis's span.
GRIDCACHE_HOST_DEVICE const Segment& segment_of(const SegmentTableView& table, double rising) {
  const std::int64_t bucket = bucket_of(table, rising);
  std::int64_t found = table.segment_before_bucket[bucket];
  found += rising >= table.starts[found + 1] ? 1 : 0;
  if (rising >= table.starts[found + 1]) [[unlikely]] {  // a crowded bucket, so bisect it
    for (std::int64_t left = table.segment_before_bucket[bucket + 1] - found + 1; left > 1; left -= left / 2)
      found += rising >= table.starts[found + left / 2] ? left / 2 : 0;
  }
  return table.segments[found];
}

/// The index on an uneven axis, of a coordinate within its span.
template <Indexing Kind>
GRIDCACHE_HOST_DEVICE double uneven_index(const AxisView& axis, double x) {
  const SegmentTableView& table = Kind == Indexing::by_cell ? axis.cell_table : axis.node_table;
  const double rising = x * table.sign;
  const Segment& segment = segment_of(table, rising);
  if constexpr (Kind == Indexing::by_cell) return segment.base;
  const double offset = rising - segment.origin;
  return segment.base + (offset > segment.flat ? offset : 0) * segment.slope;
}

/// It is negative in a gap between cells.
template <class Ops, Indexing Kind>
GRIDCACHE_HOST_DEVICE Real<Ops> fractional_index(const AxisView& axis, Real<Ops> x) {
  if (axis.even) [[likely]]
    return even_index<Ops>(axis, x);
  return Ops::each(x, [&](double one) __attribute__((always_inline)) { return uneven_index<Kind>(axis, one); });
}

/// The locator: the index of any coordinate, once it is shifted and clamped. Clears `inside` if it is outside.
template <class Ops, Indexing Kind>
GRIDCACHE_HOST_DEVICE Real<Ops> locate(const AxisView& axis, Real<Ops> shifted, Mask<Ops>& inside) {
  inside = Ops::both(inside, within_bounds<Ops>(axis, shifted));
  const auto index = fractional_index<Ops, Kind>(axis, clamp_to_span<Ops>(axis, shifted));
  if (axis.even || !axis.has_gaps) [[likely]]
    return index;
  inside = Ops::both(inside, Ops::less_equal(Ops::splat(0.0), index));
  return Ops::max(index, Ops::sub(Ops::splat(-1.0), index));
}

template <class Ops>
GRIDCACHE_HOST_DEVICE Mask<Ops> covers(const AxisView& axis, Real<Ops> x) {
  const auto shifted = shift_longitude<Ops>(axis, x);
  auto inside = within_bounds<Ops>(axis, shifted);
  if (axis.has_gaps) [[unlikely]]
    locate<Ops, Indexing::by_cell>(axis, shifted, inside);
  return inside;
}
