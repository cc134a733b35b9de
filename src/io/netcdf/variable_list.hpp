#pragma once

#include <netcdf.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/number_type.hpp"
#include "io/dataset.hpp"

namespace gridcache::detail {

using NetcdfName = std::array<char, NC_MAX_NAME + 1>;

/// None for text and for the types that a file defines.
[[nodiscard]] std::optional<NumberType> number_type(nc_type type);

/// A variable of a netCDF file, and the ids by which netCDF knows it.
struct ListedVariable {
  Variable variable;
  int group = 0;
  int id = 0;
  bool has_inner_unlimited = false;  ///< whether a dimension other than the slowest is unlimited
};

/// The variables of all groups of an open file. It needs netCDF's lock.
[[nodiscard]] std::vector<ListedVariable> list_variables(int root, const std::string& file_name);

}  // namespace gridcache::detail
