#pragma once

#include <string>
#include <vector>

#include "io/dataset.hpp"

namespace gridcache::detail {

/// A variable that the user asked for, or one of its members.
struct Choice {
  const Variable* variable = nullptr;
  std::string member;  ///< empty for all

  [[nodiscard]] bool covers(const std::string& member_name) const {
    return member.empty() || member_name == member || member_name.starts_with(member + "[") ||
           member_name.starts_with(member + ".");
  }
};

/// The variables that hold data, as opposed to coordinates, their bounds and text.
std::vector<const Variable*> grid_variables(const Dataset& dataset);

/// As the public `group_variables`.
std::vector<std::vector<std::string>> group_variables(const Dataset& dataset);

/// Resolves the `variables` option; all choices have the same dimensions.
std::vector<Choice> choose_variables(const Dataset& dataset, const std::vector<std::string>& names);

}  // namespace gridcache::detail
