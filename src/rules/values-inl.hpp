// The rules for values: from a cell's raw number to its value, and what becomes of a point. See rules.hpp.

/// What is missing, beside NaN.
template <class Ops>
GRIDCACHE_HOST_DEVICE Mask<Ops> is_missing(const FieldView& field, Real<Ops> raw) {
  const auto is_fill = Ops::equal(raw, Ops::splat(field.fill));
  return field.has_range ? Ops::either(is_fill, Ops::negate(within<Ops>(field.valid, raw))) : is_fill;
}

/// Decoding: the value of a raw number, or some NaN if it is missing.
template <class Ops>
GRIDCACHE_HOST_DEVICE Real<Ops> decode(const FieldView& field, Real<Ops> raw) {
  if (field.as_stored) return raw;
  const auto unpacked = Ops::add(Ops::mul(raw, Ops::splat(field.scale_factor)), Ops::splat(field.add_offset));
  return Ops::select(is_missing<Ops>(field, raw), Ops::splat(kNaN), unpacked);
}

/// Gives every NaN the same bits, whichever operation or processor made it.
template <class Ops>
GRIDCACHE_HOST_DEVICE Real<Ops> with_canonical_nan(Real<Ops> value) {
  return Ops::select(Ops::is_nan(value), Ops::splat(kNaN), value);
}

/// Where a point is outside along several axes, the first of these holds.
enum class OutsideAction { refuse, blank, clamp };

/// What becomes of a point that is outside along an axis. A NaN coordinate has no place to be clamped to.
constexpr OutsideAction outside_action(Outside option, bool has_nan_coordinate) {
  switch (option) {
    case Outside::error: break;
    case Outside::clamp: return has_nan_coordinate ? OutsideAction::refuse : OutsideAction::clamp;
    case Outside::nan: return OutsideAction::blank;
  }
  return OutsideAction::refuse;
}

/// Whether any is NaN; for a point's values, whether it is missing.
template <class Value>
GRIDCACHE_HOST_DEVICE bool has_nan(const Value* numbers, std::size_t count) {
  bool any = false;
  for (std::size_t i = 0; i < count; ++i) any |= std::isnan(numbers[i]);
  return any;
}

constexpr Status status_of(bool outside, bool missing) {
  if (outside) return Status::outside;
  return missing ? Status::missing : Status::ok;
}
