#include "model/field_codec.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <tuple>
#include <utility>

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

bool are_alike(std::span<const FieldCodec> codecs) {
  const auto rules_of = [](const FieldCodec& codec) {
    return std::tuple{codec.type,         codec.valid_min, codec.valid_max, std::bit_cast<std::uint64_t>(codec.fill),
                      codec.scale_factor, codec.add_offset};
  };
  std::size_t offset = 0;
  return std::ranges::all_of(codecs, [&](const FieldCodec& codec) {
    return !codec.has_rare_missing && rules_of(codec) == rules_of(codecs.front()) &&
           codec.offset_bytes == std::exchange(offset, offset + size_of(codec.type));
  });
}

bool are_plain_floats(std::span<const FieldCodec> codecs) {
  return codecs.front().is_plain_float() && are_alike(codecs);
}

bool has_no_holes(const FieldCodec& codec, std::span<const std::byte> floats) {
  constexpr std::size_t kPiece = 1 << 14;
  const auto fill = static_cast<float>(codec.fill);
  int holes = 0;
  for (std::size_t first = 0; first < floats.size() && holes == 0; first += kPiece)
    for (std::size_t i = first; i < std::min(first + kPiece, floats.size()); i += sizeof(float)) {
      const auto value = load<float>(&floats[i]);
      holes |= static_cast<int>(std::isnan(value)) | static_cast<int>(value == fill);
    }
  return holes == 0;
}

}  // namespace gridcache::detail
