#include "support/model.hpp"

#include <cmath>
#include <cstring>

#include "base/number_type.hpp"
#include "io/netcdf_call.hpp"
#include "support/files.hpp"

namespace gridcache::test {
namespace {

constexpr double kFill = 99;
const double kNan = std::nan("");

bool near(double got, double wanted, double slack) {
  return std::isnan(wanted) ? std::isnan(got) : std::abs(got - wanted) <= slack;
}

}  // namespace

Model::Model(std::uint64_t seed) {
  std::mt19937_64 random{seed};
  const std::size_t dimensions = 1 + seed % kMaxDimensions;
  const auto longest =
      static_cast<std::size_t>(std::pow(6000.0, 1.0 / static_cast<double>(std::max<std::size_t>(dimensions, 2))));
  std::size_t cells = 1;
  for (std::size_t d = 0; d < dimensions; ++d) {
    add_axis(random, random() % 8 == 0 ? 1 : 2 + random() % longest);
    cells *= axes_.back().nodes.size();
  }
  compound_ = random() % 3 == 0;
  deflated_ = random() % 2 == 0;
  const bool all_floats = random() % 4 == 0, has_holes = random() % 2 == 0;
  // Fields that are alike, and many, have paths of their own.
  const bool alike = all_floats || seed % 5 == 4;
  const auto common_type =
      all_floats ? NumberType::float32 : static_cast<NumberType>(seed % 20 == 4 ? 9 : seed / 5 % 10);
  for (std::size_t f = 1 + random() % (alike && seed % 2 == 0 ? 21 : 4); f > 0; --f) {
    const auto type = alike ? common_type : static_cast<NumberType>(random() % 10);
    ModelField field{type, compound_ || alike || random() % 2 == 0 ? 1 : -0.25, {}};
    const bool is_signed = detail::visit_type(type, [](auto zero) { return std::is_signed_v<decltype(zero)>; });
    for (std::size_t c = 0; c < cells; ++c)
      field.raw.push_back(has_holes && random() % (10 << dimensions) == 0
                              ? kFill
                              : static_cast<double>(random() % 98) - (is_signed ? 50 : 0));
    options_.variables.push_back("v" + std::to_string(fields_.size()));
    fields_.push_back(std::move(field));
  }
  options_.interpolation = random() % 2 == 0 ? Interpolation::nearest : Interpolation::linear;
  options_.outside = random() % 2 == 0 ? Outside::clamp : Outside::nan;
  options_.registration = random() % 2 == 0 ? Registration::node : Registration::cell;
}

void Model::add_axis(std::mt19937_64& random, std::size_t size) {
  const std::uint64_t kind = random() % 6;
  ModelAxis axis{.in_file = kind != 0, .as_float = kind == 1, .global = kind == 2 && size > 2};
  const double step = axis.global ? 360 / static_cast<double>(size) : (axis.in_file ? 0.1 : 1);
  double node = axis.in_file ? -3.7 : 0;
  for (std::size_t i = 0; i < size; ++i) {
    axis.nodes.push_back(axis.as_float ? static_cast<float>(node) : node);
    node += kind == 3 ? std::pow(10.0, static_cast<double>(random() % 500) / 100 - 3) : step;
  }
  if (axis.in_file && random() % 2 == 0) std::ranges::reverse(axis.nodes);
  axes_.push_back(std::move(axis));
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
    if (axis.global) check_netcdf(nc_put_att_text(file, variable, "units", 12, "degrees_east"));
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
    if (members[0].scale != 1)
      check_netcdf(nc_put_att_double(file, variable, "scale_factor", NC_DOUBLE, 1, &members[0].scale));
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

std::vector<double> Model::points(std::size_t count, std::uint64_t seed) const {
  std::mt19937_64 random{seed};
  std::vector<double> coordinates;
  for (std::size_t p = 0; p < count; ++p)
    for (const ModelAxis& axis : axes_) {
      const std::size_t size = axis.nodes.size(), i = random() % size,
                        next = i + 1 < size ? i + 1 : i - (size > 1 ? 1 : 0);
      const double fraction = static_cast<double>(5 + random() % 40 + 50 * (random() % 2)) / 100;  // never a tie
      const double step = axis.nodes[next] - axis.nodes[i];
      double x = axis.nodes[i] + (random() % 4 == 0 ? 0 : fraction * step);
      if (i + 1 == size && random() % 4 == 0) x = axis.nodes[i] - fraction * step;  // past the end, or across the seam
      if (axis.global && x != axis.nodes[i]) x += 360 * (static_cast<double>(random() % 5) - 2);
      coordinates.push_back(size == 1 ? static_cast<double>(random() % 100) : x);
    }
  return coordinates;
}

double Model::cell(const std::vector<std::int64_t>& index, std::size_t field) const {
  std::int64_t offset = 0;
  for (std::size_t d = axes_.size(); d-- > 0;) {
    const auto size = std::ssize(axes_[d].nodes);
    offset = offset * size + (index[d] % size + size) % size;
  }
  const double raw = fields_[field].raw[static_cast<std::size_t>(offset)];
  return raw == kFill ? kNan : raw * fields_[field].scale;
}

Model::Expected Model::expected(const double* point) const {
  Expected result{std::vector<double>(fields_.size())};
  std::vector<std::int64_t> lower;
  std::vector<double> weights;
  for (const ModelAxis& axis : axes_) {
    std::vector<double> nodes = axis.nodes;
    const double sign = nodes.back() < nodes.front() ? -1 : 1;
    double x = nodes.size() == 1 ? nodes[0] : *point * sign;
    ++point;
    for (double& node : nodes) node *= sign;
    if (axis.global) {
      nodes.push_back(nodes[0] + 360);
      while (x < nodes.front()) x += 360;
      while (x > nodes.back()) x -= 360;
    }
    if (x > nodes.back()) {
      const double margin =
          options_.registration == Registration::cell ? (nodes.back() - nodes[nodes.size() - 2]) / 2 : 0;
      if (x > nodes.back() + margin) result.status = Status::outside;
      x = nodes.back();
    }
    std::size_t i = 0;
    while (i + 1 < nodes.size() && nodes[i + 1] <= x) ++i;
    const double weight = x == nodes[i] ? 0 : (x - nodes[i]) / (nodes[i + 1] - nodes[i]);
    lower.push_back(static_cast<std::int64_t>(i));
    weights.push_back(options_.interpolation == Interpolation::linear ? weight : std::round(weight));
  }
  for (std::size_t corner = 0; corner < std::size_t{1} << axes_.size(); ++corner) {
    std::vector<std::int64_t> index = lower;
    double weight = 1;
    for (std::size_t d = 0; d < axes_.size(); ++d) {
      const bool upper = (corner >> d & 1) != 0;
      index[d] += upper ? 1 : 0;
      weight *= upper ? weights[d] : 1 - weights[d];
    }
    for (std::size_t f = 0; f < fields_.size() && weight != 0; ++f) result.values[f] += weight * cell(index, f);
  }
  if (result.status == Status::outside && options_.outside == Outside::nan) std::ranges::fill(result.values, kNan);
  if (result.status == Status::ok && std::ranges::any_of(result.values, [](double v) { return std::isnan(v); }))
    result.status = Status::missing;
  return result;
}

std::vector<double> Model::check(const Grid& grid, std::uint64_t seed) const {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  const std::size_t most = compound_ ? 30 : 600;  // each read of a compound has HDF5 allocate a mebibyte, slow here
#else
  const std::size_t most = 600;
#endif
  const std::size_t count = 1 + seed * 37 % most, dimensions = axes_.size(), fields = fields_.size();
  const std::vector<double> coordinates = points(count, seed);
  std::vector<double> values(count * fields), single(values.size()), first(count), sampled_first(count);
  std::vector<float> floats(values.size()), single_floats(values.size());
  std::vector<Status> status(count);
  grid.sample(coordinates, values, status);
  grid.sample(coordinates, floats);
  const double slack = options_.interpolation == Interpolation::nearest
                           ? 0
                           : (std::ranges::any_of(axes_, &ModelAxis::as_float) ? 5e-3 : 1e-8);
  for (std::size_t p = 0; p < count; ++p) {
    const std::span point{&coordinates[p * dimensions], dimensions};
    const Expected wanted = expected(point.data());
    bool right = status[p] == wanted.status;
    for (std::size_t f = 0; f < fields; ++f) right &= near(values[p * fields + f], wanted.values[f], slack);
    if (!right) {
      ADD_FAILURE() << "point " << p << " gives " << values[p * fields] << ", not " << wanted.values[0] << ", status "
                    << int(status[p]);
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
  check_read(grid, seed);
  return values;
}

void Model::check_small_batches(const Grid& grid, std::span<const double> points, const std::vector<double>& values,
                                const std::vector<Status>& status) const {
  const std::size_t dimensions = axes_.size(), fields = fields_.size(),
                    count = std::min<std::size_t>(status.size(), 90);
  std::vector<double> in_batches = values;
  std::vector<Status> statuses = status;
  std::fill_n(in_batches.begin(), count * fields, -1);
  for (std::size_t first = 0, n = 0; first < count; ++n) {
    const std::size_t size = std::min(std::array<std::size_t, 6>{1, 1, 2, 5, 11, 24}[n % 6], count - first);
    const std::span told = std::span{statuses}.subspan(first, n % 2 == 0 ? 0 : size);
    std::ranges::fill(told, Status{99});
    grid.sample(points.subspan(first * dimensions, size * dimensions),
                std::span{in_batches}.subspan(first * fields, size * fields), told);
    first += size;
  }
  EXPECT_TRUE(same_bits(in_batches, values));
  EXPECT_EQ(statuses, status);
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
