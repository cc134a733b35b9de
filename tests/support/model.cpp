// The random choices of `Model`: its grid, its options and its points.
#include "support/model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/number_type.hpp"

namespace gridcache::test {
namespace {

bool is_signed(NumberType type) {
  return detail::visit_type(type, [](auto zero) { return std::is_signed_v<decltype(zero)>; });
}

}  // namespace

Model::Model(std::uint64_t seed, bool for_array) {
  std::mt19937_64 random{seed};
  // Every number of dimensions, but mostly those of real grids, which have code of their own.
  const std::size_t dimensions = seed % 3 == 0 ? 1 + seed / 3 % kMaxDimensions : 1 + seed % 4;
  const auto longest =
      static_cast<std::size_t>(std::pow(6000.0, 1.0 / static_cast<double>(std::max<std::size_t>(dimensions, 2))));
  for (std::size_t d = 0; d < dimensions; ++d)
    axes_.push_back(random_axis(random, random() % 8 == 0 ? 1 : 2 + random() % longest));
  for (std::size_t d = 0; d < 2 && dimensions > 1 && seed % 10 == 5; ++d) {
    axes_[d] = {.nodes = {20, 20.5}, .form = Form::written_out, .longitude = d == 0, .latitude = d == 1, .exact = true};
    for (std::size_t more = random() % longest; more > 0; --more) axes_[d].nodes.push_back(axes_[d].nodes.back() + 0.5);
  }
  compound_ = random() % 3 == 0;
  deflated_ = random() % 2 == 0;

  const bool alike = random() % 2 == 0;
  const std::size_t fields = random() % 3 == 0 ? 1 : 1 + random() % (alike && random() % 2 == 0 ? 21 : 4);
  for (std::size_t f = 0; f < fields; ++f) {
    fields_.push_back(alike && f > 0 ? fields_.front() : random_field(random, for_array));
    options_.variables.push_back("v" + std::to_string(f));
    if (fields_.back().file_in_km) options_.units[options_.variables.back()] = "m";
  }
  fill_cells(random, random() % 2 == 0);
  if (random() % 6 == 0) options_.fill = {kNamedFill};
  options_.registration = static_cast<Registration>(random() % 3);
  choose_axis_options(random, for_array);
}

Model::ModelField Model::random_field(std::mt19937_64& random, bool for_array) const {
  constexpr std::array kUsualTypes{NumberType::float32, NumberType::int16};
  ModelField field{random() % 2 == 0 ? kUsualTypes[random() % 2] : static_cast<NumberType>(random() % 10)};
  if (compound_ || random() % 3 == 0) return field;  // a compound's members share their attributes
  field.scale = random() % 2 == 0 ? 1 : -0.25;
  field.offset = random() % 2 == 0 ? 0 : 1000.5;
  if (random() % 3 == 0) field.least_valid = is_signed(field.type) ? -49 : 1;
  if (random() % 3 == 0) field.most_valid = is_signed(field.type) ? 46 : 96;
  field.has_missing_value = random() % (field.type == NumberType::float64 ? 2 : 6) == 0;
  field.unsigned_by_range = field.type == NumberType::uint8 && random() % 2 == 0;
  if (field.unsigned_by_range) field.most_valid = 250;

  const std::uint64_t meaning = for_array ? 9 : random() % 7;
  field.direction = meaning == 0 && !field.unsigned_by_range;
  field.categorical = meaning == 1;
  field.file_in_km = meaning == 2;
  if (field.direction) std::tie(field.scale, field.offset) = std::pair{3.5, 0.0};
  return field;
}

void Model::choose_axis_options(std::mt19937_64& random, bool for_array) {
  options_.interpolation = static_cast<Interpolation>(random() % 2);
  options_.outside = random() % 2 == 0 ? Outside::clamp : Outside::nan;
  for (std::size_t d = 0; d < axes_.size(); ++d) {
    ModelAxis& axis = axes_[d];
    axis.interpolation = options_.interpolation;
    axis.outside = options_.outside;
    if (random() % 8 == 0)
      options_.interpolation_along[name_of(d)] = axis.interpolation = static_cast<Interpolation>(random() % 2);
    if (random() % 6 == 0)
      options_.outside_along[name_of(d)] = axis.outside = random() % 2 == 0 ? Outside::clamp : Outside::nan;
    axis.file_in_km = axis.in_metres && !axis.exact && !axis.was_float && !for_array;
    if (!axis.file_in_km) continue;
    for (double& node : axis.nodes) node *= 1000;
    options_.units[name_of(d)] = "m";
  }
  if (const ModelAxis& last = axes_.back(); !for_array && axes_.size() > 1 && random() % 5 == 0) {
    const std::size_t i = random() % last.nodes.size();
    const bool between = i + 1 < last.nodes.size() && last.edges.empty();
    slice_ = options_.slice[name_of(axes_.size() - 1)] =
        between ? last.nodes[i] + 0.3 * (last.nodes[i + 1] - last.nodes[i]) : last.nodes[i];
  }
  rotates_axes_ = !for_array && random() % 5 == 0;
  if (rotates_axes_ || std::ranges::any_of(axes_, &ModelAxis::latitude))
    for (std::size_t d = 0; d < axes_.size(); ++d) options_.axes.push_back({name_of(d)});
}

std::string Model::name_of(std::size_t d) const { return (axes_[d].by_name ? "lon_" : "a") + std::to_string(d); }

Model::ModelAxis Model::random_axis(std::mt19937_64& random, std::size_t size) {
  enum Kind {
    counted,
    floats,
    uneven_floats,
    packed,
    global,
    regional,
    across_seam,
    latitude,
    uneven,
    exact_even,
    exact_uneven,
    decimal,
    kinds
  };
  auto kind = static_cast<Kind>(random() % kinds);
  if (size < 3 && (kind == global || kind == across_seam)) kind = regional;
  ModelAxis axis{.was_float = kind == floats || kind == uneven_floats || kind == packed,
                 .longitude = kind == global || kind == regional || kind == across_seam,
                 .latitude = kind == latitude,
                 .global = kind == global,
                 .across_seam = kind == across_seam};
  axis.by_name = axis.longitude && random() % 3 == 0;
  axis.sorted = axis.across_seam && random() % 2 == 0;
  axis.exact = !axis.was_float && kind != global && kind != uneven && kind != decimal;
  axis.in_metres = kind != counted && !axis.longitude && !axis.latitude && random() % 2 == 0;
  if (axis.was_float)
    axis.type = kind == packed ? NumberType::int16
                               : (size > 3 && random() % 2 == 0 ? NumberType::float64 : NumberType::float32);
  if (kind == counted) axis.form = Form::absent;
  if ((axis.in_metres || axis.latitude) && random() % 4 == 0) axis.form = Form::listed;

  const auto step = [&]() -> double {
    if (axis.global) return 360 / static_cast<double>(size);
    if (kind == uneven) return std::pow(10.0, static_cast<double>(random() % 500) / 100 - 3);
    if (kind == uneven_floats) return 0.1 + static_cast<double>(random() % 1000) / 777;
    if (kind == exact_uneven) return std::ldexp(1.0, static_cast<int>(random() % 9) - 4);
    if (kind == counted) return 1;
    return axis.exact ? 0.25 : 0.1;
  };
  double node = axis.exact ? -3.75 : -3.7;
  if (kind == counted) node = 0;
  if (kind == regional) node = 178;  // across the date line
  if (kind == across_seam) node = -0.25 * static_cast<double>(1 + random() % (size - 1));
  const bool jumps = (kind == uneven || kind == exact_uneven || kind == uneven_floats) && random() % 2 == 0;
  for (; axis.nodes.size() < size; node += step()) {
    axis.nodes.push_back(kind == packed ? std::round(node * 10) * 0.1F
                                        : (axis.was_float ? static_cast<float>(node) : node));
    if (jumps && axis.nodes.size() > 1 && axis.nodes.size() + 1 < size && random() % 3 == 0)
      axis.nodes.push_back(axis.nodes.back());
  }
  if (!jumps && (axis.exact || axis.global) && kind != counted && random() % 2 == 0) add_edges(random, axis);
  if (kind != counted && random() % 2 == 0) {
    std::ranges::reverse(axis.nodes);
    if (size > 1) std::ranges::reverse(axis.edges);
  }
  return axis;
}

/// Halfway between the nodes, or anywhere from one to the next; with gaps or without.
void Model::add_edges(std::mt19937_64& random, ModelAxis& axis) {
  const std::vector<double>& nodes = axis.nodes;
  const double part = std::array{0.5, 0.5, 0.25, 0.75, 0.0, 1.0}[random() % (axis.global ? 4 : 6)];
  const bool has_gaps = random() % 3 == 0;
  const double outer_step = axis.global ? 360 / static_cast<double>(nodes.size()) : 0.25;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const double before = i > 0 ? nodes[i] - nodes[i - 1] : outer_step,
                 after = i + 1 < nodes.size() ? nodes[i + 1] - nodes[i] : outer_step;
    const double shrunk = has_gaps && i > 0 && random() % 2 == 0 ? 0.5 : 1;
    axis.edges.push_back(nodes[i] - (1 - part) * before * shrunk);
    axis.edges.push_back(nodes[i] + part * after);
  }
}

void Model::fill_cells(std::mt19937_64& random, bool has_holes) {
  std::size_t cells = 1;
  for (const ModelAxis& axis : axes_) cells *= axis.nodes.size();
  for (ModelField& field : fields_) {
    field.raw.resize(cells);
    for (double& raw : field.raw) {
      const bool hole = has_holes && random() % (10 << axes_.size()) == 0;
      raw = hole ? kFill : static_cast<double>(random() % 98) - (is_signed(field.type) ? 50 : 0);
      if (field.unsigned_by_range && raw < 20) raw += 235;
      if (field.type == NumberType::float64 && field.has_missing_value && raw == kMissingValue) raw = kMissingDouble;
    }
  }
}

Model Model::finer(std::uint64_t seed) const {
  std::mt19937_64 random{seed};
  std::uniform_real_distribution<double> fraction{0.01, 0.2};
  Model level = *this;
  level.options_.interpolation = static_cast<Interpolation>(random() % 2);
  level.options_.interpolation_along.clear();
  level.options_.units.clear();  // it is converted to those of level 0 unasked
  for (std::size_t d = 0; d < axes_.size(); ++d) {
    ModelAxis& axis = level.axes_[d];
    axis.interpolation = level.options_.interpolation;
    if (d == asked_axes().size() && axis.file_in_km) level.options_.units[name_of(d)] = "m";
    if (axis.nodes.size() == 1 || d == asked_axes().size()) continue;
    const auto [least, most] = std::ranges::minmax(axis.nodes);
    const double first = least + fraction(random) * (most - least), last = most - fraction(random) * (most - least);
    // With coarser steps, a part of the globe could pass for all of it.
    const std::size_t steps =
        axis.longitude ? std::max<std::size_t>(axis.nodes.size(), 3) : 1 + random() % axis.nodes.size();
    axis = {.form = axis.form == Form::absent ? Form::namesake : axis.form,
            .longitude = axis.longitude,
            .latitude = axis.latitude,
            .by_name = axis.by_name,
            .in_metres = axis.in_metres,
            .file_in_km = axis.in_metres && random() % 2 == 0,
            .interpolation = axis.interpolation,
            .outside = axis.outside};
    for (std::size_t i = 0; i <= steps; ++i)
      axis.nodes.push_back(first + (last - first) * static_cast<double>(i) / static_cast<double>(steps));
  }
  level.fill_cells(random, true);
  level.options_.registration = Registration::automatic;
  return level;
}

Options Model::tuned(Storage storage, std::uint64_t seed) const {
  std::mt19937_64 random{seed};
  Options options = options_;
  options.storage = storage;
  options.threads = 1 + static_cast<int>(random() % 3);
  options.numa = static_cast<Numa>(random() % 3);
  options.cache = std::uint64_t{1} << (random() % 15);
  for (const ModelAxis& axis : asked_axes())
    options.block.push_back(static_cast<std::int64_t>(random() % (axis.nodes.size() / 2 + 2)));
  return options;
}

double Model::random_coordinate(std::mt19937_64& random, const ModelAxis& axis) const {
  const std::size_t size = axis.nodes.size();
  if (size == 1) return axis.nodes[0] + std::array{0.0, 0.0, 0.0, 0.0, 0.0, 0.0625, -0.125, 77.0}[random() % 8];
  const std::size_t i = random() % size;
  const bool at_end = i == 0 || i + 1 == size;
  double step = axis.nodes[i + 1 < size ? i + 1 : i - 1] - axis.nodes[i];
  if (at_end && random() % 3 == 0) step = -step;  // past the end, or across the seam

  double fraction = static_cast<double>(5 + random() % 40 + 50 * (random() % 2)) / 100;
  if (random() % 4 == 0) fraction = 0;
  if (axis.exact && random() % 6 == 0) fraction = 0.5;  // a tie, or the bound of a cell-registered grid
  double coordinate = axis.nodes[i] + fraction * step;
  if (axis.was_float && fraction == 0 && random() % 2 == 0) coordinate = std::stod(fmt::format("{:.7g}", coordinate));
  if (axis.longitude && (axis.exact || fraction != 0)) coordinate += 360 * (static_cast<double>(random() % 5) - 2);
  return coordinate;
}

std::vector<Model::Point> Model::points(std::size_t count, std::uint64_t seed) const {
  std::mt19937_64 random{seed};
  std::vector<Point> all(count);
  for (auto& [coordinates, rounded] : all) {
    for (const ModelAxis& axis : asked_axes()) coordinates.push_back(random_coordinate(random, axis));
    rounded = coordinates;

    const std::size_t d = random() % asked_axes().size();
    const ModelAxis& axis = axes_[d];
    const double side = random() % 2 == 0 ? HUGE_VAL : -HUGE_VAL;
    const std::uint64_t oddity = random() % 40;
    if (oddity == 0 && options_.outside == Outside::nan) coordinates[d] = rounded[d] = std::nan("");
    if (oddity == 1 && !axis.longitude) coordinates[d] = rounded[d] = side;
    if (oddity < 2 || oddity > 7) continue;
    const auto [least, most] = std::ranges::minmax(axis.nodes);
    rounded[d] = oddity < 5 ? axis.nodes[random() % axis.nodes.size()] : (random() % 2 == 0 ? least : most);
    coordinates[d] = std::nextafter(rounded[d], side);
    // Only axes whose bounds may have been rounded allow for that.
    if ((coordinates[d] < least || coordinates[d] > most) && axis.exact && !axis.longitude && axis.edges.empty())
      rounded[d] = coordinates[d];
  }
  return all;
}

}  // namespace gridcache::test
