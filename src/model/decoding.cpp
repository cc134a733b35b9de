#include "model/decoding.hpp"

#include <algorithm>
#include <bit>
#include <tuple>

namespace gridcache::detail {
namespace {

bool is_unpacked_without_range(const FieldView& field) {
  return !field.has_range && field.scale_factor == 1 && field.add_offset == 0;
}

auto rules_of(const FieldCodec& codec) {
  return std::tuple{codec.type,         codec.valid.min, codec.valid.max, std::bit_cast<std::uint64_t>(codec.fill),
                    codec.scale_factor, codec.add_offset};
}

}  // namespace

FieldCodec::FieldCodec(const Field& field)
    : type{field.type}, offset_bytes{field.offset_bytes}, missing_as_floats{field.missing_as_floats} {
  valid = {field.valid_min, field.valid_max};
  has_range = valid.min > -kInfinity || valid.max < kInfinity;
  scale_factor = field.scale_factor;
  if (field.add_offset != 0) add_offset = field.add_offset;
  fill = kNaN;
  for (const long double missing : field.missing_values) {
    if (std::isnan(missing) || missing < valid.min || missing > valid.max || missing == fill) continue;
    if (std::isnan(fill) && (is_floating(type) || std::abs(missing) < 0x1p53L))
      fill = static_cast<double>(missing);
    else
      rare_missing.push_back(missing);
  }
  for (const float missing : missing_as_floats) rare_missing.push_back(missing);
  circle = field.circle;
  categorical = field.categorical;
  as_stored = std::isnan(fill) && is_unpacked_without_range(*this);
}

double FieldCodec::raw_unless_rare(const std::byte* cell) const {
  const auto raw = load_as<double>(type, cell + offset_bytes);
  if (rare_missing.empty()) return raw;
  const bool is_listed = std::ranges::count(rare_missing, load_as<long double>(type, cell + offset_bytes)) > 0;
  const bool rounds_to_one =
      std::abs(raw) <= FLT_MAX && std::ranges::count(missing_as_floats, static_cast<float>(raw)) > 0;
  return is_listed || rounds_to_one ? kNaN : raw;
}

Field as_decoded(const Field& field, NumberType type, std::size_t offset_bytes) {
  return {.name = field.name,
          .units = field.units,
          .type = type,
          .offset_bytes = offset_bytes,
          .circle = field.circle,
          .categorical = field.categorical,
          .attributes = field.attributes};
}

Decoding::Decoding(const GridDescription& grid, bool may_have_missing)
    : fields(grid.fields.begin(), grid.fields.end()), cell_bytes{grid.cell_bytes} {
  const FieldCodec& first = fields.front();
  for (std::size_t f = 0; const FieldCodec& codec : fields)
    uniform_fields &= codec.rare_missing.empty() && rules_of(codec) == rules_of(first) &&
                      codec.offset_bytes == f++ * size_of(first.type);
  has_directions = std::ranges::any_of(fields, [](const FieldCodec& codec) { return codec.circle > 0; });
  has_classes = std::ranges::any_of(fields, &FieldCodec::categorical);
  gapless = uniform_fields && cell_bytes == fields.size() * size_of(first.type);
  plain_floats = gapless && first.type == NumberType::float32 && is_unpacked_without_range(first);
  complete_floats = plain_floats && !may_have_missing;
  for (FieldCodec& codec : fields) codec.as_stored |= complete_floats;
}

}  // namespace gridcache::detail
