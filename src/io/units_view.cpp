#include "io/units_view.hpp"

#include <algorithm>

#include "base/fail.hpp"
#include "model/axis_changes.hpp"
#include "model/axis_options.hpp"
#include "model/decoding.hpp"
#include "model/units.hpp"

namespace gridcache::detail {
namespace {

using Named = LevelUnits::Named;

bool is_geographic(const Named& one) {
  return is_degrees_towards(one.units, "east") || is_degrees_towards(one.units, "north");
}

/// Units that the file does not state are declared, and not converted.
UnitConversion as_asked(const Named& own, const std::string& units, const std::string& calendar = "") try {
  return own.units.empty() ? UnitConversion{} : unit_conversion(own.units, units, calendar);
} catch (const Error& error) {
  fail(ErrorKind::option, "{}: units of '{}': {}; if the file misspells them, set file_units", own.source, own.name,
       error.what());
}

UnitConversion to_level_before(const Named& own, const Named& before, const std::string& calendar = "") try {
  return unit_conversion(own.units, before.units, calendar);
} catch (const Error& error) {
  fail(ErrorKind::levels, "levels do not match: '{}' of {} and '{}' of {}: {}; {}", own.name, own.source, before.name,
       before.source, error.what(),
       is_geographic(own) != is_geographic(before) ? "reproject one, so that they have one reference system"
                                                   : "if a file misspells them, set file_units");
}

struct Rewrite {
  FieldCodec codec;
  UnitConversion conversion;
};

class ConvertedCells final : public CellView {
public:
  ConvertedCells(SharedReader inner, GridDescription description, std::vector<Rewrite> rewrites)
      : CellView{std::move(inner), std::move(description)}, rewrites_{std::move(rewrites)} {}

  void read(const IndexBox& box, std::byte* cells) const override {
    inner_->read(box, cells);
    const auto count = static_cast<std::size_t>(box.cells());
    for (const Rewrite& each : rewrites_)
      each.codec.type == NumberType::float32 ? rewrite<float>(each, cells, count) : rewrite<double>(each, cells, count);
  }

private:
  template <class Number>
  void rewrite(const Rewrite& each, std::byte* cells, std::size_t count) const {
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization)
    const Rewrite own = each;  // a copy, which the stores below cannot alias
    const std::size_t cell_bytes = description_.cell_bytes;
    for (std::byte* cell = cells; cell != cells + count * cell_bytes; cell += cell_bytes) {
      const double value = own.codec.rare_missing.empty() ? own.codec.decode_as<Number>(cell) : own.codec.decode(cell);
      const auto converted = static_cast<Number>(own.conversion(value));
      std::memcpy(cell + own.codec.offset_bytes, &converted, sizeof converted);
    }
  }

  std::vector<Rewrite> rewrites_;
};

}  // namespace

void LevelUnits::add(const GridDescription& level, const Options& options) {
  const auto take_axis = [&](Named& known, const Axis& axis) {
    if (!known.units.empty() || !known.file_units.empty()) return;
    const AxisChoice* choice = choice_for(axis, options);
    known = {axis.name, axis.units, level.source, axis.file_units,
             choice != nullptr ? UnitConversion{choice->scale, choice->offset} : UnitConversion{}};
  };
  axes.resize(std::max(axes.size(), level.axes.size()));
  for (std::size_t d = 0; d < level.axes.size(); ++d) take_axis(axes[d], level.axes[d]);
  for (const Axis& axis : level.slices)
    if (slice(axis.name) == nullptr) take_axis(slices.emplace_back(), axis);
  fields.resize(std::max(fields.size(), level.fields.size()));
  for (std::size_t f = 0; f < level.fields.size(); ++f)
    if (fields[f].units.empty()) fields[f] = {level.fields[f].name, level.fields[f].units, level.source};
}

const Named* LevelUnits::slice(const std::string& name) const {
  const auto found = std::ranges::find(slices, name, &Named::name);
  return found == slices.end() ? nullptr : &*found;
}

void convert_axis(Axis& axis, const AxisChoice* choice, const Options& options, const Named* before,
                  const std::string& source) {
  const std::string calendar = text_of(axis.attributes, "calendar");
  const auto convert_to_level = [&](const Named& target) {
    // A longitude must not become a latitude, so that axes in another order are noticed.
    const bool stays = axis.units == target.units || ((axis.longitude || axis.latitude) && is_geographic(target));
    if (has_units(axis.units) && has_units(target.units) && !stays)
      convert(axis, to_level_before({axis.name, axis.units, source}, target, calendar), target.units, source);
  };
  axis.file_units = axis.units;
  if (choice != nullptr) {
    // A scale that the levels share was written for the file of level 0.
    const bool is_shared =
        before != nullptr && before->rescaling.scale == choice->scale && before->rescaling.offset == choice->offset;
    if (is_shared) convert_to_level({before->name, before->file_units, before->source});
    rescale(axis, *choice, source);
  }
  if (const std::string* units = entry_for(options.units, axis))
    convert(axis, as_asked({axis.name, axis.units, source}, *units, calendar), *units, source);
  if (before != nullptr) convert_to_level(*before);
}

SharedReader convert_fields(SharedReader inner, const Options& options, const LevelUnits& before) {
  GridDescription grid = inner->description();
  std::vector<Rewrite> rewrites;
  for (std::size_t f = 0; f < grid.fields.size(); ++f) {
    Field& field = grid.fields[f];
    UnitConversion conversion;
    if (const auto asked = options.units.find(field.name); asked != options.units.end()) {
      conversion = as_asked({field.name, field.units, grid.source}, asked->second);
      field.units = asked->second;
    }
    const bool both_say =
        grid.fields.size() == before.fields.size() && !field.units.empty() && !before.fields[f].units.empty();
    if (both_say && (has_units(field.units) || has_units(before.fields[f].units))) {
      const UnitConversion then = to_level_before({field.name, field.units, grid.source}, before.fields[f]);
      conversion = {then.scale * conversion.scale, then(conversion.offset)};
      field.units = before.fields[f].units;
    }
    if (conversion.is_identity()) continue;
    if (!options.decode)
      fail(ErrorKind::option, "{}: the units of '{}' cannot be converted while decode is off", grid.source, field.name);

    field.circle *= std::abs(conversion.scale);
    if (!is_floating(field.type)) {
      field.scale_factor *= conversion.scale;
      field.add_offset = conversion(field.add_offset);
      continue;
    }
    const auto is_same_number = [&](const Rewrite& other) { return other.codec.offset_bytes == field.offset_bytes; };
    if (std::ranges::none_of(rewrites, is_same_number)) rewrites.push_back({FieldCodec{field}, conversion});
    field = as_decoded(field, field.type, field.offset_bytes);
  }
  if (rewrites.empty()) return std::make_shared<CellView>(std::move(inner), std::move(grid));
  return std::make_shared<ConvertedCells>(std::move(inner), std::move(grid), std::move(rewrites));
}

}  // namespace gridcache::detail
