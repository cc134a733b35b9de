// Attributes that several of CF's rules read.
#pragma once

#include <span>

#include <gridcache/options.hpp>
#include "io/dataset.hpp"

namespace gridcache::detail {

/// As the option `file_units` gives them for `name`, or else the file.
std::string units_of(const Dataset& dataset, const Variable& variable, const std::string& name, const Options& options);

/// The variable that an attribute of `from` refers to: by a path, or else the nearest of that name. Null if there is
/// none.
const Variable* find_referenced(const Dataset& dataset, const Variable& from, std::string_view reference);

/// Those that the attribute `coordinates` lists for any of `data`.
std::vector<const Variable*> listed_coordinates(const Dataset& dataset, std::span<const Variable* const> data);

/// Those that say what a variable means, and that stay true if it is resampled.
std::vector<Attribute> descriptive_attributes(const Dataset& dataset, const Variable& variable);

/// All attributes of the variable's `grid_mapping`.
std::vector<Attribute> read_grid_mapping(const Dataset& dataset, const Variable& variable);

}  // namespace gridcache::detail
