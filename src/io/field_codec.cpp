#include "io/field_codec.hpp"

#include <algorithm>
#include <cmath>

namespace gridcache::detail {

FieldCodec::FieldCodec(const Field& field)
    : type{field.type},
      offset_bytes{field.offset_bytes},
      valid_min{field.valid_min},
      valid_max{field.valid_max},
      scale_factor{field.scale_factor},
      add_offset{field.add_offset == 0 ? -0.0 : field.add_offset} {  // only -0 leaves both zeros as they are
  for (const long double missing : field.missing_values) {
    if (std::isnan(missing) || missing < valid_min || missing > valid_max || missing == fill) continue;
    if (std::isnan(fill) && (is_floating(type) || std::abs(missing) < 0x1p53L))
      fill = static_cast<double>(missing);
    else
      rare_missing.push_back(missing);
  }
  float_fill = static_cast<float>(std::isnan(fill) ? kInfinity : fill);
  has_rare_missing = !rare_missing.empty();
}

double FieldCodec::widen_rare(const std::byte* cell) const {
  const auto raw = load_as<long double>(type, cell + offset_bytes);
  return std::ranges::find(rare_missing, raw) == rare_missing.end() ? static_cast<double>(raw) : kNaN;
}

}  // namespace gridcache::detail
