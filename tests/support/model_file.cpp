// A `Model` as a netCDF file.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "base/number_type.hpp"
#include "io/netcdf/netcdf_call.hpp"
#include "support/files.hpp"
#include "support/model.hpp"

namespace gridcache::test {

class Model::Writer {
public:
  Writer(const Model& model, const std::filesystem::path& path)
      : model_{model}, axes_{model.axes_}, order_(axes_.size()) {
    check_netcdf(nc_create(path.c_str(), NC_NETCDF4, &file_));
    std::ranges::iota(order_, 0);
    if (model.rotates_axes_) std::ranges::rotate(order_, order_.end() - 1);
    for (std::size_t d = 0; d < axes_.size(); ++d) define_dimension(d);
    for (std::size_t d = 0; d < axes_.size(); ++d) write_axis(d);

    nc_type compound = NC_NAT;
    const std::vector<ModelField>& fields = model.fields_;
    if (model.compound_) check_netcdf(nc_def_compound(file_, 8 * fields.size(), "cell", &compound));
    for (std::size_t f = 0; f < fields.size(); ++f) {
      const std::string& name = model.options_.variables[f];
      const nc_type type = fields[f].unsigned_by_range ? NC_BYTE : type_of(fields[f].type);
      if (model.compound_)
        check_netcdf(nc_insert_compound(file_, compound, name.c_str(), 8 * f, type));
      else
        write_variable(name, type, {&fields[f], 1});
    }
    if (model.compound_) write_variable("data", compound, fields);
    check_netcdf(nc_close(file_));
  }

private:
  static nc_type type_of(NumberType type) { return detail::kNetcdfTypes[static_cast<std::size_t>(type)]; }
  static double stored(const ModelAxis& axis, double x) {
    return (axis.across_seam && x < 0 ? x + 360 : x) / (axis.file_in_km ? 1000 : 1);
  }

  [[nodiscard]] int define(const std::string& name, nc_type type, const std::vector<int>& dimensions) const {
    int variable = 0;
    check_netcdf(
        nc_def_var(file_, name.c_str(), type, static_cast<int>(dimensions.size()), dimensions.data(), &variable));
    return variable;
  }
  void put_text(int variable, const char* name, const std::string& text) const {
    check_netcdf(nc_put_att_text(file_, variable, name, text.size(), text.data()));
  }
  void put_number(int variable, const char* name, nc_type type, double number) const {
    check_netcdf(nc_put_att_double(file_, variable, name, type, 1, &number));
  }

  void define_dimension(std::size_t d) {
    const ModelAxis& axis = axes_[d];
    const bool has_own_name = axis.form == Form::listed || axis.form == Form::written_out;
    const std::string name = has_own_name ? "i" + std::to_string(d) : model_.name_of(d);
    check_netcdf(nc_def_dim(file_, name.c_str(), axis.nodes.size(), &dimensions_.emplace_back()));
    std::vector<std::size_t>& nodes = node_at_.emplace_back(axis.nodes.size());
    std::ranges::iota(nodes, 0);
    const double sign = axis.nodes.back() < axis.nodes.front() ? -1 : 1;
    if (axis.sorted) std::ranges::sort(nodes, {}, [&](std::size_t i) { return sign * stored(axis, axis.nodes[i]); });
    if (!has_own_name) return;
    // An index, or another variable along the dimension, that is not the axis.
    std::vector<double> counts(nodes.size());
    std::ranges::iota(counts, 1);
    check_netcdf(nc_put_var_double(
        file_, define(nodes.size() % 2 == 0 ? name : "weight" + name, NC_INT, {dimensions_.back()}), counts.data()));
    coordinates_ += model_.name_of(d) + " ";
  }

  void write_axis(std::size_t d) {
    const ModelAxis& axis = axes_[d];
    if (axis.form == Form::absent) return;
    const bool is_packed = axis.type == NumberType::int16, written_out = axis.form == Form::written_out;
    const int variable =
        define(model_.name_of(d), type_of(axis.type),
               written_out ? std::vector{dimensions_[1], dimensions_[0]} : std::vector{dimensions_[d]});
    std::vector<double> numbers;
    for (std::size_t i = 0; i < (written_out ? node_at_[0].size() * node_at_[1].size() : node_at_[d].size()); ++i) {
      const double node = stored(
          axis, axis.nodes[node_at_[d][(written_out && d == 1 ? i / node_at_[0].size() : i) % node_at_[d].size()]]);
      numbers.push_back(is_packed ? std::round(node / 0.1F) : node);
    }
    if (is_packed) put_number(variable, "scale_factor", NC_FLOAT, 0.1F);
    if (axis.longitude && !axis.by_name) put_text(variable, "units", "degrees_east");
    if (axis.latitude) put_text(variable, "units", "degrees_north");
    if (axis.in_metres) put_text(variable, d % 2 == 0 ? "units" : "Unit", axis.file_in_km ? "km" : "m");
    put_number(variable, "valid_max", NC_FLOAT, -500);  // which an axis does not heed
    check_netcdf(nc_put_var_double(file_, variable, numbers.data()));
    if (axis.edges.empty()) return;

    int sides = 0;
    check_netcdf(nc_def_dim(file_, ("sides" + std::to_string(d)).c_str(), 2, &sides));
    put_text(variable, "bounds", "b" + std::to_string(d));
    numbers.clear();
    for (const std::size_t i : node_at_[d])
      numbers.insert(numbers.end(),
                     {stored(axis, axis.edges[2 * i + d % 2]), stored(axis, axis.edges[2 * i + 1 - d % 2])});
    check_netcdf(
        nc_put_var_double(file_, define("b" + std::to_string(d), NC_DOUBLE, {dimensions_[d], sides}), numbers.data()));
  }

  /// The model's cell at a place in the file.
  [[nodiscard]] std::size_t cell_at(std::size_t place) const {
    std::vector<std::size_t> index(axes_.size());
    for (const std::size_t d : order_) {
      index[d] = node_at_[d][place % node_at_[d].size()];
      place /= node_at_[d].size();
    }
    std::size_t cell = 0;
    for (std::size_t d = axes_.size(); d-- > 0;) cell = cell * node_at_[d].size() + index[d];
    return cell;
  }

  void write_variable(const std::string& name, nc_type type, std::span<const ModelField> members) {
    std::vector<int> dimensions;
    std::vector<std::size_t> chunk;
    for (const std::size_t d : order_) {
      const std::size_t size = node_at_[d].size();
      dimensions.insert(dimensions.begin(), dimensions_[d]);
      chunk.insert(chunk.begin(), (size + 2) / 3 + (size > 1 ? 1 : 0));
    }
    const int variable = define(name, type, dimensions);
    if (model_.deflated_) {
      check_netcdf(nc_def_var_chunking(file_, variable, NC_CHUNKED, chunk.data()));
      check_netcdf(nc_def_var_deflate(file_, variable, 1, 1, 1));
    }
    // One element more, at the end, is the fill value.
    std::vector<std::byte> bytes;
    const std::size_t cells = members[0].raw.size();
    for (std::size_t c = 0; c <= cells; ++c)
      for (const std::size_t cell = cell_at(c); const ModelField& member : members)
        detail::visit_type(member.type, [&]<class Number>(Number) {
          const auto number = static_cast<Number>(c < cells ? member.raw[cell] : kFill);
          const std::size_t room = model_.compound_ ? 8 : sizeof number;
          bytes.resize(bytes.size() + room);
          std::memcpy(&bytes[bytes.size() - room], &number, sizeof number);
        });
    check_netcdf(nc_put_att(file_, variable, "_FillValue", type, 1, &bytes[bytes.size() / (cells + 1) * cells]));
    put_meaning(variable, type, members[0]);
    check_netcdf(nc_put_var(file_, variable, bytes.data()));
  }

  void put_meaning(int variable, nc_type type, const ModelField& field) const {
    put_text(variable, "coordinates", coordinates_);
    if (field.scale != 1) put_number(variable, "scale_factor", NC_DOUBLE, field.scale);
    if (field.offset != 0) put_number(variable, "add_offset", NC_DOUBLE, field.offset);
    if (std::isfinite(field.least_valid)) put_number(variable, "valid_min", type, field.least_valid);
    if (std::isfinite(field.most_valid))
      put_number(variable, "valid_max", field.unsigned_by_range ? NC_SHORT : type, field.most_valid);
    if (field.has_missing_value)
      put_number(variable, "missing_value", NC_FLOAT, type == NC_DOUBLE ? kMissingDouble : kMissingValue);
    if (field.categorical) put_number(variable, "flag_values", type, 1);
    if (field.direction) put_text(variable, "standard_name", "wind_to_direction");
    if (field.direction || field.file_in_km) put_text(variable, "units", field.direction ? "degrees" : "km");
  }

  const Model& model_;
  const std::vector<ModelAxis>& axes_;
  std::vector<std::size_t> order_;                 ///< the model's axis for each of the file's, x first
  std::vector<std::vector<std::size_t>> node_at_;  ///< for each axis, the model's node at each of the file's indices
  std::vector<int> dimensions_;
  std::string coordinates_;
  int file_ = 0;
};

std::filesystem::path Model::write() const {
  auto path = scratch_path(".nc");
  const Writer writer{*this, path};
  return path;
}

}  // namespace gridcache::test
