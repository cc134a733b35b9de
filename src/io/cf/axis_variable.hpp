// From the variable that holds an axis's coordinates to the axis.
#pragma once

#include <gridcache/options.hpp>
#include "io/dataset.hpp"

namespace gridcache::detail {

/// Its name, units and attributes.
Axis label_axis(const Dataset& dataset, const Variable& variable, const Options& options);

/// Gives a labelled axis its nodes, and finds what they are.
void set_nodes(Axis& axis, std::vector<double> nodes, bool have_float_digits, const Options& options);

/// Gives an axis the edges that its variable's `bounds` hold. Returns a refusal, if the two contradict each other.
std::string read_edges(const Dataset& dataset, const Variable& variable, Axis& axis, const Options& options);

/// Whether it has no nodes, or no units and a step of 1.
bool only_counts(const Axis& axis);

}  // namespace gridcache::detail
