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
  /// An axis needs no bounds. Of a field, only the name, units and type (float32 or float64) count. `compound` makes
  /// them the float members of one variable `data`, as SeisSol reads it. `name` stands for the file in messages.
  GridWriter(const std::filesystem::path& path, std::string name, const std::vector<Axis>& axes,
             const std::vector<Field>& fields, bool compound);
  GridWriter(const GridWriter&) = delete;
  GridWriter& operator=(const GridWriter&) = delete;
  ~GridWriter();

  /// Every field of the box, x fastest.
  void write(const IndexBox& box, std::span<const double> values);
  void close();

private:
  void check(int status) const;
  void put_text(int variable, const char* attribute, const std::string& text) const;
  int define_axis(Axis axis, bool cell_registered);
  void define_fields(const std::vector<Field>& fields, const std::vector<int>& dimensions);
  void define_compound(const std::vector<Field>& fields, const std::vector<int>& dimensions);

  std::string name_;
  int file_ = -1;
  std::size_t dimensions_;
  bool compound_;
  std::vector<int> variables_;
  std::vector<std::array<double, 2>> ranges_;  ///< of each field's values so far
};

}  // namespace gridcache::detail
