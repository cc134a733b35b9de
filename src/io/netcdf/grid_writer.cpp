#include "io/netcdf/grid_writer.hpp"

#include <algorithm>
#include <cerrno>
#include <numeric>
#include <utility>

#include "base/number_type.hpp"
#include "io/netcdf/netcdf_call.hpp"
#include "model/axis_geometry.hpp"

namespace gridcache::detail {

GridWriter::GridWriter(const std::filesystem::path& path, std::string name, const GridDescription& grid, bool compound)
    : name_{std::move(name)},
      dimensions_{grid.axes.size()},
      compound_{compound},
      ranges_(grid.fields.size(), {kInfinity, -kInfinity}) {
  const std::scoped_lock lock{netcdf_mutex()};
  check(nc_create(path.c_str(), NC_NETCDF4 | NC_CLOBBER, &file_));
  check(nc_set_fill(file_, NC_NOFILL, nullptr));
  put_text(NC_GLOBAL, "Conventions", "CF-1.8");
  const bool cell_registered = std::ranges::all_of(grid.axes, &Axis::cell_registered);
  const int node_offset = cell_registered ? 1 : 0;
  check(nc_put_att_int(file_, NC_GLOBAL, "node_offset", NC_INT, 1, &node_offset));
  std::vector<int> dimensions;  // slowest first
  for (const Axis& axis : grid.axes) dimensions.insert(dimensions.begin(), define_axis(axis, cell_registered));
  compound ? define_compound(grid.fields, dimensions) : define_fields(grid.fields, dimensions);
  define_context(grid);
}

GridWriter::~GridWriter() {
  const std::scoped_lock lock{netcdf_mutex()};
  if (file_ >= 0) nc_close(file_);  // after an error, which has been reported
}

void GridWriter::check(int status) const {
  // HDF5 says no more than that it failed, which here mostly means a full disk or quota.
  check_netcdf(status == NC_EHDFERR && errno != 0 ? errno : status, name_, "write it");
}

void GridWriter::put_text(int variable, const char* attribute, const std::string& text) const {
  if (!text.empty()) check(nc_put_att_text(file_, variable, attribute, text.size(), text.data()));
}

void GridWriter::put_attributes(int variable, const std::vector<Attribute>& attributes, int number_type) const {
  for (const Attribute& one : attributes) {
    put_text(variable, one.name.c_str(), one.text);
    if (!one.numbers.empty())
      check(nc_put_att_double(file_, variable, one.name.c_str(), number_type, one.numbers.size(), one.numbers.data()));
  }
}

int GridWriter::define_variable(std::string& name, int type, const std::vector<int>& dimensions) const {
  int variable = 0;
  while (nc_inq_varid(file_, name.c_str(), &variable) == NC_NOERR) name += '_';
  check(nc_def_var(file_, name.c_str(), type, static_cast<int>(dimensions.size()), dimensions.data(), &variable));
  return variable;
}

int GridWriter::define_coordinate(const Axis& axis, std::string& name, const std::vector<int>& dimensions) const {
  const int variable = define_variable(name, NC_DOUBLE, dimensions);
  put_text(variable, "units", axis.units);
  put_attributes(variable, axis.attributes, NC_DOUBLE);
  if (axis.longitude || axis.latitude)
    put_text(variable, "standard_name",
             std::string{axis.projected ? "grid_" : ""} + (axis.longitude ? "longitude" : "latitude"));
  check(nc_put_var_double(file_, variable, axis.nodes.data()));
  return variable;
}

int GridWriter::define_axis(Axis axis, bool has_node_offset) {
  derive_geometry(axis, "the output");
  int dimension = 0;
  check(nc_def_dim(file_, axis.name.c_str(), axis.nodes.size(), &dimension));
  const int variable = define_coordinate(axis, axis.name, {dimension});
  // Without the range, GMT guesses the registration from how round the numbers are.
  const auto range = has_node_offset && axis.size > 1 ? std::array{axis.lower, axis.upper}
                                                      : std::array{axis.nodes.front(), axis.nodes.back()};
  check(nc_put_att_double(file_, variable, "actual_range", NC_DOUBLE, 2, range.data()));
  if (axis.cell_registered && (!axis.edges.empty() || (!has_node_offset && axis.size > 1)))
    define_bounds(axis, dimension, variable);
  return dimension;
}

void GridWriter::define_bounds(const Axis& axis, int dimension, int variable) {
  std::vector<double> edges = axis.edges;
  for (std::int64_t i = 0; axis.edges.empty() && i < axis.size; ++i) {
    edges.push_back(i == 0 ? axis.lower : edges.back());
    edges.push_back(i + 1 == axis.size ? axis.upper : std::midpoint(axis.node(i), axis.node(i + 1)));
  }
  if (sides_ < 0) check(nc_def_dim(file_, "cell_side", 2, &sides_));
  std::string name = axis.name + "_bounds";
  check(nc_put_var_double(file_, define_variable(name, NC_DOUBLE, {dimension, sides_}), edges.data()));
  put_text(variable, "bounds", name);
}

void GridWriter::define_context(const GridDescription& grid) {
  std::string mapping, coordinates;
  if (!grid.grid_mapping.empty()) {
    std::vector<Attribute> attributes = grid.grid_mapping;
    std::erase_if(attributes,
                  [](const Attribute& one) { return one.name == "GeoTransform"; });  // it gives the old pixels
    mapping = "crs";
    put_attributes(define_variable(mapping, NC_INT, {}), attributes, NC_DOUBLE);
  }
  for (const Axis& axis : grid.slices) {
    std::string name = axis.name;
    define_coordinate(axis, name, {});
    coordinates += (coordinates.empty() ? "" : " ") + name;
  }
  for (const int variable : variables_) {
    put_text(variable, "grid_mapping", mapping);
    put_text(variable, "coordinates", coordinates);
  }
}

void GridWriter::define_fields(const std::vector<Field>& fields, const std::vector<int>& dimensions) {
  for (const Field& field : fields) {
    const nc_type type = kNetcdfTypes[static_cast<std::size_t>(field.type)];
    std::string name = field.name;
    const int variable = variables_.emplace_back(define_variable(name, type, dimensions));
    put_text(variable, "units", field.units);
    put_attributes(variable, field.attributes, type);
    check(nc_put_att_double(file_, variable, "_FillValue", type, 1, &kNaN));
  }
}

void GridWriter::define_compound(const std::vector<Field>& fields, const std::vector<int>& dimensions) {
  nc_type type = NC_NAT;
  check(nc_def_compound(file_, fields.size() * sizeof(float), "material", &type));
  for (std::size_t f = 0; f < fields.size(); ++f)
    check(nc_insert_compound(file_, type, fields[f].name.c_str(), f * sizeof(float), NC_FLOAT));
  check(nc_def_var(file_, "data", type, static_cast<int>(dimensions.size()), dimensions.data(),
                   &variables_.emplace_back()));
}

void GridWriter::write(const IndexBox& box, std::span<const double> values) {
  std::array<std::size_t, kMaxDimensions> first{}, count{};
  std::reverse_copy(box.first.begin(), box.first.begin() + dimensions_, first.begin());
  std::reverse_copy(box.count.begin(), box.count.begin() + dimensions_, count.begin());
  const std::scoped_lock lock{netcdf_mutex()};
  if (compound_)
    return check(nc_put_vara(file_, variables_[0], first.data(), count.data(),
                             std::vector<float>(values.begin(), values.end()).data()));
  std::vector<double> column(static_cast<std::size_t>(box.cells()));
  for (std::size_t f = 0; f < variables_.size(); ++f) {
    auto [least, most] = ranges_[f];
    for (std::size_t i = 0; i < column.size(); ++i) {
      column[i] = values[i * variables_.size() + f];
      least = std::min(least, column[i]);
      most = std::max(most, column[i]);
    }
    ranges_[f] = {least, most};
    nc_type type = NC_NAT;
    check(nc_inq_vartype(file_, variables_[f], &type));
    // netCDF's own conversion refuses infinities.
    check(nc_put_vara(file_, variables_[f], first.data(), count.data(),
                      type == NC_FLOAT ? static_cast<void*>(std::vector<float>(column.begin(), column.end()).data())
                                       : column.data()));
  }
}

void GridWriter::close() {
  const std::scoped_lock lock{netcdf_mutex()};
  for (std::size_t f = 0; f < variables_.size() && !compound_; ++f)
    if (ranges_[f][0] <= ranges_[f][1])
      check(nc_put_att_double(file_, variables_[f], "actual_range", NC_DOUBLE, 2, ranges_[f].data()));
  check(nc_close(std::exchange(file_, -1)));
}

}  // namespace gridcache::detail
