#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include <gridcache/description.hpp>
#include "base/export.hpp"
#include "base/index_box.hpp"

namespace gridcache::detail {

/// Writes a grid as CF netCDF-4, with NaN for missing values.
class GRIDCACHE_PRIVATE_API GridWriter {
public:
  /// The axes ascend, and need no bounds. Of a field, only the name, units, attributes and type (float32 or float64)
  /// count. `compound` makes them the float members of one variable `data`, as SeisSol reads it. `name` stands for the
  /// file in messages.
  GridWriter(const std::filesystem::path& path, std::string name, const GridDescription& grid, bool compound);
  GridWriter(const GridWriter&) = delete;
  GridWriter& operator=(const GridWriter&) = delete;
  ~GridWriter();

  /// Every field of the box, x fastest.
  void write(const IndexBox& box, std::span<const double> values);
  void close();

private:
  void check(int status) const;
  void put_text(int variable, const char* attribute, const std::string& text) const;
  void put_attributes(int variable, const std::vector<Attribute>& attributes, int number_type) const;
  /// Under `name`, with underscores added while that is taken.
  int define_variable(std::string& name, int type, const std::vector<int>& dimensions) const;
  int define_coordinate(const Axis& axis, std::string& name, const std::vector<int>& dimensions) const;
  int define_axis(Axis axis, bool has_node_offset);
  void define_bounds(const Axis& axis, int dimension, int variable);
  void define_context(const GridDescription& grid);
  void define_fields(const std::vector<Field>& fields, const std::vector<int>& dimensions);
  void define_compound(const std::vector<Field>& fields, const std::vector<int>& dimensions);

  std::string name_;
  int file_ = -1;
  int sides_ = -1;  ///< the dimension of a cell's two bounds, once there are any
  std::size_t dimensions_;
  bool compound_;
  std::vector<int> variables_;
  std::vector<std::array<double, 2>> ranges_;  ///< of each field's values so far
};

}  // namespace gridcache::detail
