#include "support/model.hpp"

#include <cstring>
#include <latch>
#include <thread>

#include "base/number_type.hpp"
#include "io/netcdf/netcdf_call.hpp"
#include "support/files.hpp"

namespace gridcache::test {
namespace {

constexpr double kFill = 99, kMissingValue = 40;
const double kNan = std::nan("");

bool near(double got, double wanted, double slack) {
  return std::isnan(wanted) ? std::isnan(got) : std::abs(got - wanted) <= slack;
}

bool is_signed(NumberType type) {
  return detail::visit_type(type, [](auto zero) { return std::is_signed_v<decltype(zero)>; });
}

void check_small_batches(const Grid& grid, std::span<const double> points, const std::vector<double>& values,
                         const std::vector<Status>& status) {
  const std::size_t dimensions = grid.dimensions(), fields = grid.fields().size();
  std::vector<double> in_batches(values.size(), -1);
  std::vector<Status> statuses = status;
  for (std::size_t first = 0, n = 0; first < status.size(); ++n) {
    const std::size_t size = std::min(std::array<std::size_t, 7>{1, 1, 2, 5, 8, 11, 24}[n % 7], status.size() - first);
    const std::span told = std::span{statuses}.subspan(first, n % 2 == 0 ? 0 : size);
    std::ranges::fill(told, Status{99});
    grid.sample(points.subspan(first * dimensions, size * dimensions),
                std::span{in_batches}.subspan(first * fields, size * fields), told);
    first += size;
  }
  EXPECT_TRUE(same_bits(in_batches, values));
  EXPECT_EQ(statuses, status);
}

/// The columns take turns to be packed, to run backwards, and to lie among the other coordinates.
void check_columns(const Grid& grid, std::span<const double> points, const std::vector<double>& values,
                   const std::vector<Status>& status) {
  const std::size_t dimensions = grid.dimensions(), count = status.size();
  std::vector<std::vector<double>> copies(dimensions);
  std::vector<Column> columns;
  for (std::size_t d = 0; d < dimensions; ++d) {
    for (std::size_t p = 0; p < count; ++p) copies[d].push_back(points[p * dimensions + d]);
    if (d % 3 == 1) std::ranges::reverse(copies[d]);
    const Column backwards{&copies[d].back(), count, -1};
    const Column among{&points[d], count, static_cast<std::ptrdiff_t>(dimensions)};
    columns.push_back(std::array{Column{copies[d]}, backwards, among}[d % 3]);
  }
  std::vector<double> from_columns(values.size(), -1);
  std::vector<Status> statuses(count, Status{99});
  grid.sample(columns, from_columns, statuses);
  EXPECT_TRUE(same_bits(from_columns, values));
  EXPECT_EQ(statuses, status);
}

}  // namespace

Model::Model(std::uint64_t seed) {
  std::mt19937_64 random{seed};
  // Every number of dimensions, but mostly those of real grids, which have code of their own.
  const std::size_t dimensions = seed % 3 == 0 ? 1 + seed / 3 % kMaxDimensions : 1 + seed % 4;
  const auto longest =
      static_cast<std::size_t>(std::pow(6000.0, 1.0 / static_cast<double>(std::max<std::size_t>(dimensions, 2))));
  for (std::size_t d = 0; d < dimensions; ++d)
    axes_.push_back(random_axis(random, random() % 8 == 0 ? 1 : 2 + random() % longest));
  compound_ = random() % 3 == 0;
  deflated_ = random() % 2 == 0;

  const auto random_field = [&] {
    constexpr std::array kUsualTypes{NumberType::float32, NumberType::int16};
    ModelField field{random() % 2 == 0 ? kUsualTypes[random() % 2] : static_cast<NumberType>(random() % 10)};
    if (compound_ || random() % 3 == 0) return field;  // a compound's members share their attributes
    field.scale = random() % 2 == 0 ? 1 : -0.25;
    field.offset = random() % 2 == 0 ? 0 : 1000.5;
    if (random() % 3 == 0) field.least_valid = is_signed(field.type) ? -49 : 1;
    if (random() % 3 == 0) field.most_valid = is_signed(field.type) ? 46 : 96;
    field.has_missing_value = random() % 6 == 0;
    return field;
  };
  const bool alike = random() % 2 == 0;
  const std::size_t fields = random() % 3 == 0 ? 1 : 1 + random() % (alike && random() % 2 == 0 ? 21 : 4);
  for (std::size_t f = 0; f < fields; ++f) {
    fields_.push_back(alike && f > 0 ? fields_.front() : random_field());
    options_.variables.push_back("v" + std::to_string(f));
  }
  fill_cells(random, random() % 2 == 0);
  options_.interpolation = random() % 2 == 0 ? Interpolation::nearest : Interpolation::linear;
  options_.outside = random() % 2 == 0 ? Outside::clamp : Outside::nan;
  options_.registration = random() % 2 == 0 ? Registration::node : Registration::cell;
}

Model::ModelAxis Model::random_axis(std::mt19937_64& random, std::size_t size) {
  enum Kind { counted, floats, global, regional, uneven, exact_even, exact_uneven, decimal, kinds };
  const auto kind = static_cast<Kind>(random() % kinds);
  ModelAxis axis{.in_file = kind != counted, .as_float = kind == floats, .global = kind == global && size > 2};
  axis.longitude = axis.global || kind == regional;
  axis.exact = kind == counted || kind == regional || kind == exact_even || kind == exact_uneven;
  const auto step = [&]() -> double {
    if (axis.global) return 360 / static_cast<double>(size);
    if (kind == uneven) return std::pow(10.0, static_cast<double>(random() % 500) / 100 - 3);
    if (kind == exact_uneven) return std::ldexp(1.0, static_cast<int>(random() % 9) - 4);
    if (kind == counted) return 1;
    return axis.exact ? 0.25 : 0.1;
  };
  double node = axis.exact ? -3.75 : -3.7;
  if (kind == counted) node = 0;
  if (kind == regional) node = 178;  // across the date line
  for (; axis.nodes.size() < size; node += step())
    axis.nodes.push_back(axis.as_float ? static_cast<float>(node) : node);
  if (axis.in_file && random() % 2 == 0) std::ranges::reverse(axis.nodes);
  return axis;
}

void Model::fill_cells(std::mt19937_64& random, bool has_holes) {
  std::size_t cells = 1;
  for (const ModelAxis& axis : axes_) cells *= axis.nodes.size();
  for (ModelField& field : fields_) {
    field.raw.resize(cells);
    for (double& raw : field.raw) {
      const bool hole = has_holes && random() % (10 << axes_.size()) == 0;
      raw = hole ? kFill : static_cast<double>(random() % 98) - (is_signed(field.type) ? 50 : 0);
    }
  }
}

Model Model::finer(std::uint64_t seed) const {
  std::mt19937_64 random{seed};
  std::uniform_real_distribution<double> fraction{0.01, 0.2};
  Model level = *this;
  for (ModelAxis& axis : level.axes_) {
    if (axis.nodes.size() == 1) continue;
    const auto [least, most] = std::ranges::minmax(axis.nodes);
    const double first = least + fraction(random) * (most - least), last = most - fraction(random) * (most - least);
    // With coarser steps, a part of the globe could pass for all of it.
    const std::size_t steps = axis.longitude ? axis.nodes.size() : 1 + random() % axis.nodes.size();
    axis = {.longitude = axis.longitude};
    for (std::size_t i = 0; i <= steps; ++i)
      axis.nodes.push_back(first + (last - first) * static_cast<double>(i) / static_cast<double>(steps));
  }
  level.fill_cells(random, true);
  level.options_.interpolation = random() % 2 == 0 ? Interpolation::nearest : Interpolation::linear;
  level.options_.registration = Registration::node;
  return level;
}

std::filesystem::path Model::write() const {
  auto path = scratch_path(".nc");
  int file = 0, variable = 0;
  check_netcdf(nc_create(path.c_str(), NC_NETCDF4, &file));
  std::vector<int> dimensions;
  std::vector<std::size_t> chunk;
  for (std::size_t d = axes_.size(); d-- > 0;) {
    const ModelAxis& axis = axes_[d];
    const std::string name = "a" + std::to_string(d);
    check_netcdf(nc_def_dim(file, name.c_str(), axis.nodes.size(), &dimensions.emplace_back()));
    chunk.push_back((axis.nodes.size() + 2) / 3 + (axis.nodes.size() > 1 ? 1 : 0));
    if (!axis.in_file) continue;
    check_netcdf(
        nc_def_var(file, name.c_str(), axis.as_float ? NC_FLOAT : NC_DOUBLE, 1, &dimensions.back(), &variable));
    if (axis.longitude) check_netcdf(nc_put_att_text(file, variable, "units", 12, "degrees_east"));
    check_netcdf(nc_put_var_double(file, variable, axis.nodes.data()));
  }

  const auto write_variable = [&](const std::string& name, nc_type type, std::span<const ModelField> members) {
    check_netcdf(
        nc_def_var(file, name.c_str(), type, static_cast<int>(dimensions.size()), dimensions.data(), &variable));
    if (deflated_) {
      check_netcdf(nc_def_var_chunking(file, variable, NC_CHUNKED, chunk.data()));
      check_netcdf(nc_def_var_deflate(file, variable, 1, 1, 1));
    }
    // One element more, at the end, is the fill value.
    std::vector<std::byte> bytes;
    const std::size_t cells = members[0].raw.size();
    for (std::size_t c = 0; c <= cells; ++c)
      for (const ModelField& member : members)
        detail::visit_type(member.type, [&]<class Number>(Number) {
          const auto number = static_cast<Number>(c < cells ? member.raw[c] : kFill);
          bytes.resize(bytes.size() + (compound_ ? 8 : sizeof number));
          std::memcpy(&bytes[bytes.size() - (compound_ ? 8 : sizeof number)], &number, sizeof number);
        });
    check_netcdf(nc_put_att(file, variable, "_FillValue", type, 1, &bytes[bytes.size() / (cells + 1) * cells]));
    const auto put = [&](const char* attribute, nc_type as, double number) {
      check_netcdf(nc_put_att_double(file, variable, attribute, as, 1, &number));
    };
    const ModelField& field = members[0];
    if (field.scale != 1) put("scale_factor", NC_DOUBLE, field.scale);
    if (field.offset != 0) put("add_offset", NC_DOUBLE, field.offset);
    if (std::isfinite(field.least_valid)) put("valid_min", type, field.least_valid);
    if (std::isfinite(field.most_valid)) put("valid_max", type, field.most_valid);
    if (field.has_missing_value) put("missing_value", type, kMissingValue);
    check_netcdf(nc_put_var(file, variable, bytes.data()));
  };
  nc_type compound = NC_NAT;
  if (compound_) check_netcdf(nc_def_compound(file, 8 * fields_.size(), "cell", &compound));
  for (std::size_t f = 0; f < fields_.size(); ++f) {
    const nc_type type = detail::kNetcdfTypes[static_cast<std::size_t>(fields_[f].type)];
    if (compound_)
      check_netcdf(nc_insert_compound(file, compound, options_.variables[f].c_str(), 8 * f, type));
    else
      write_variable(options_.variables[f], type, {&fields_[f], 1});
  }
  if (compound_) write_variable("data", compound, fields_);
  check_netcdf(nc_close(file));
  return path;
}

Options Model::tuned(Storage storage, std::uint64_t seed) const {
  std::mt19937_64 random{seed};
  Options options = options_;
  options.storage = storage;
  options.threads = 1 + static_cast<int>(random() % 3);
  options.numa = static_cast<Numa>(random() % 3);
  options.cache = std::uint64_t{1} << (random() % 15);
  for (const ModelAxis& axis : axes_)
    options.block.push_back(static_cast<std::int64_t>(random() % (axis.nodes.size() / 2 + 2)));
  return options;
}

double Model::random_coordinate(std::mt19937_64& random, const ModelAxis& axis) const {
  const std::size_t size = axis.nodes.size();
  if (size == 1) return static_cast<double>(random() % 100);
  const std::size_t i = random() % size;
  const bool at_end = i == 0 || i + 1 == size;
  double step = axis.nodes[i + 1 < size ? i + 1 : i - 1] - axis.nodes[i];
  if (at_end && random() % 3 == 0) step = -step;  // past the end, or across the seam

  double fraction = static_cast<double>(5 + random() % 40 + 50 * (random() % 2)) / 100;
  if (random() % 4 == 0) fraction = 0;
  if (axis.exact && random() % 6 == 0) fraction = 0.5;  // a tie, or the bound of a cell-registered grid
  double coordinate = axis.nodes[i] + fraction * step;
  if (axis.longitude && (axis.exact || fraction != 0)) coordinate += 360 * (static_cast<double>(random() % 5) - 2);
  return coordinate;
}

std::vector<Model::Point> Model::points(std::size_t count, std::uint64_t seed) const {
  std::mt19937_64 random{seed};
  std::vector<Point> all(count);
  for (auto& [coordinates, rounded] : all) {
    for (const ModelAxis& axis : axes_) coordinates.push_back(random_coordinate(random, axis));
    rounded = coordinates;

    const std::size_t d = random() % axes_.size();
    const ModelAxis& axis = axes_[d];
    const double side = random() % 2 == 0 ? HUGE_VAL : -HUGE_VAL;
    const std::uint64_t oddity = random() % 40;
    if (oddity == 0 && options_.outside == Outside::nan) coordinates[d] = rounded[d] = kNan;
    if (oddity == 1 && !axis.longitude) coordinates[d] = rounded[d] = side;
    if (oddity < 2 || oddity > 7) continue;
    const auto [least, most] = std::ranges::minmax(axis.nodes);
    rounded[d] = oddity < 5 ? axis.nodes[random() % axis.nodes.size()] : (random() % 2 == 0 ? least : most);
    coordinates[d] = std::nextafter(rounded[d], side);
    // Only axes whose bounds may have been rounded allow for that.
    if ((coordinates[d] < least || coordinates[d] > most) && !axis.as_float && !axis.longitude)
      rounded[d] = coordinates[d];
  }
  return all;
}

double Model::cell(const std::vector<std::int64_t>& index, std::size_t field) const {
  std::int64_t offset = 0;
  for (std::size_t d = axes_.size(); d-- > 0;) {
    const auto size = std::ssize(axes_[d].nodes);
    offset = offset * size + (index[d] % size + size) % size;
  }
  const ModelField& rules = fields_[field];
  const double raw = rules.raw[static_cast<std::size_t>(offset)];
  const bool missing = raw == kFill || raw < rules.least_valid || raw > rules.most_valid ||
                       (rules.has_missing_value && raw == kMissingValue);
  return missing ? kNan : raw * rules.scale + rules.offset;
}

Model::Located Model::locate(const ModelAxis& axis, double coordinate) const {
  if (std::isnan(coordinate)) return {.inside = false};
  if (axis.nodes.size() == 1) return {};
  const double sign = axis.nodes.back() < axis.nodes.front() ? -1 : 1;
  std::vector<double> nodes = axis.nodes;
  for (double& node : nodes) node *= sign;
  if (axis.global) nodes.push_back(nodes[0] + 360);

  double x = coordinate * sign;
  const double middle = (nodes.front() + nodes.back()) / 2;
  while (axis.longitude && x < nodes.front() && x < middle - 180) x += 360;
  while (axis.longitude && x > nodes.back() && x > middle + 180) x -= 360;

  const double margin = options_.registration == Registration::cell ? 0.5 : 0;
  const bool inside = axis.global || (x >= nodes.front() - margin * (nodes[1] - nodes[0]) &&
                                      x <= nodes.back() + margin * (nodes.back() - nodes[nodes.size() - 2]));
  x = std::clamp(x, nodes.front(), nodes.back());
  std::size_t i = 0;
  while (i + 1 < nodes.size() && nodes[i + 1] <= x) ++i;
  const double weight = x == nodes[i] ? 0 : (x - nodes[i]) / (nodes[i + 1] - nodes[i]);
  // Rounding takes a tie to the higher index.
  return {static_cast<std::int64_t>(i), options_.interpolation == Interpolation::linear ? weight : std::round(weight),
          inside};
}

Model::Expected Model::expected(const std::vector<double>& point) const {
  Expected result{std::vector<double>(fields_.size())};
  std::vector<Located> along;
  for (std::size_t d = 0; d < axes_.size(); ++d) along.push_back(locate(axes_[d], point[d]));
  if (!std::ranges::all_of(along, &Located::inside)) result.status = Status::outside;

  for (std::size_t corner = 0; corner < std::size_t{1} << axes_.size(); ++corner) {
    std::vector<std::int64_t> index;
    long double weight = 1;  // in a double, a product with one ulp of zero would vanish
    for (std::size_t d = 0; d < axes_.size(); ++d) {
      const bool upper = (corner >> d & 1) != 0;
      index.push_back(along[d].lower + (upper ? 1 : 0));
      weight *= upper ? along[d].weight : 1 - along[d].weight;
    }
    for (std::size_t f = 0; f < fields_.size() && weight != 0; ++f)
      result.values[f] += static_cast<double>(weight) * cell(index, f);
  }
  if (result.status == Status::outside && options_.outside == Outside::nan) std::ranges::fill(result.values, kNan);
  if (result.status == Status::ok && std::ranges::any_of(result.values, [](double v) { return std::isnan(v); }))
    result.status = Status::missing;
  return result;
}

double Model::tolerance() const {
  if (options_.interpolation == Interpolation::nearest) return 0;
  return std::ranges::any_of(axes_, &ModelAxis::as_float) ? 5e-3 : 1e-8;
}

std::vector<Model::Point> Model::checked_points(std::uint64_t seed) const {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  const std::size_t most = compound_ ? 30 : 600;  // each read of a compound has HDF5 allocate a mebibyte, slow here
#else
  const std::size_t most = 600;
#endif
  return points(1 + seed * 37 % most, seed);
}

std::vector<double> Model::check(const Grid& grid, std::uint64_t seed) const {
  const std::vector<Point> all = checked_points(seed);
  auto values = check_every_driver(grid, all, [&](std::size_t p, std::span<const double> got, Status status) {
    return matches(expected(all[p].coordinates), got, status, tolerance()) ||
           matches(expected(all[p].rounded), got, status, tolerance());
  });
  check_read(grid, seed);
  return values;
}

std::vector<double> Model::first_lookups(const Grid& grid, std::uint64_t seed) const {
  const std::vector<Point> all = checked_points(seed);
  const std::size_t fields = fields_.size();
  std::vector<double> values(all.size() * fields);
  std::latch all_done{std::ssize(all)};  // a thread that has ended would pass its state on to the next
  std::vector<std::jthread> threads;
  for (std::size_t p = 0; p < all.size(); ++p)
    threads.emplace_back([&, p] {
      grid.at(all[p].coordinates, std::span{&values[p * fields], fields});
      all_done.arrive_and_wait();
    });
  threads.clear();
  return values;
}

bool matches(const Model::Expected& wanted, std::span<const double> values, Status status, double tolerance) {
  return status == wanted.status &&
         std::ranges::equal(values, wanted.values, [&](double a, double b) { return near(a, b, tolerance); });
}

std::vector<double> check_every_driver(
    const Grid& grid, const std::vector<Model::Point>& points,
    const std::function<bool(std::size_t, std::span<const double>, Status)>& accepts) {
  const std::size_t count = points.size(), fields = grid.fields().size();
  std::vector<double> coordinates;
  for (const Model::Point& point : points)
    coordinates.insert(coordinates.end(), point.coordinates.begin(), point.coordinates.end());
  std::vector<double> values(count * fields), single(values.size()), first(count), sampled_first(count);
  std::vector<float> floats(values.size()), single_floats(values.size());
  std::vector<Status> status(count);
  grid.sample(coordinates, values, status);
  grid.sample(coordinates, floats);
  for (std::size_t p = 0; p < count; ++p) {
    const std::vector<double>& point = points[p].coordinates;
    if (!accepts(p, {&values[p * fields], fields}, status[p])) {
      ADD_FAILURE() << "point " << p << ", " << ::testing::PrintToString(point) << ", gives " << values[p * fields]
                    << " with status " << static_cast<int>(status[p]);
      return values;
    }
    grid.at(point, std::span{&single[p * fields], fields});
    grid.at(point, std::span{&single_floats[p * fields], fields});
    first[p] = grid.at(point);
    sampled_first[p] = values[p * fields];
  }
  EXPECT_TRUE(same_bits(single, values));
  EXPECT_TRUE(same_bits(first, sampled_first));
  EXPECT_TRUE(same_bits(single_floats, floats));
  EXPECT_TRUE(same_bits(std::vector<float>(values.begin(), values.end()), floats));
  check_small_batches(grid, coordinates, values, status);
  check_columns(grid, coordinates, values, status);
  return values;
}

void Model::check_read(const Grid& grid, std::uint64_t seed) const {
  std::mt19937_64 random{seed};
  CellBox box;
  for (const ModelAxis& axis : axes_) {
    const std::size_t size = axis.nodes.size(), count = 1 + random() % size;
    box.count.push_back(static_cast<std::int64_t>(count));
    box.first.push_back(axis.global ? static_cast<std::int64_t>(random() % (2 * size)) - std::ssize(axis.nodes)
                                    : static_cast<std::int64_t>(random() % (size - count + 1)));
  }
  std::vector<double> values(box.cells() * fields_.size());
  grid.read(box, values);
  for (std::size_t i = 0; i < values.size(); ++i) {
    std::vector<std::int64_t> index = box.first;
    auto rest = static_cast<std::int64_t>(i / fields_.size());
    for (std::size_t d = 0; d < axes_.size(); rest /= box.count[d++]) index[d] += rest % box.count[d];
    ASSERT_TRUE(near(values[i], cell(index, i % fields_.size()), 0)) << "read, value " << i;
  }
}

}  // namespace gridcache::test
