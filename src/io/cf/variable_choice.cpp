#include "io/cf/variable_choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "io/cf/flat_gmt.hpp"

namespace gridcache::detail {
namespace {

std::vector<Choice> members_named(const Dataset& dataset, const std::string& name) {
  std::vector<Choice> found;
  for (const Variable& variable : dataset.variables()) {
    const Choice choice{&variable,
                        name.starts_with(variable.path + ".") ? name.substr(variable.path.size() + 1) : name};
    if (!choice.member.empty() &&
        std::ranges::any_of(variable.members, [&](const Member& member) { return choice.covers(member.name); }))
      found.push_back(choice);
  }
  return found;
}

/// A full path wins over a bare name in a group, and that over a compound's member.
Choice resolve(const Dataset& dataset, const std::string& name) {
  std::vector<Choice> found;
  for (const Variable& variable : dataset.variables()) {
    if (variable.path == name || "/" + variable.path == name) return {&variable, ""};
    if (variable.name == name) found.push_back({&variable, ""});
  }
  if (found.empty()) found = members_named(dataset, name);
  if (found.empty())
    fail(ErrorKind::variable, "{}: no variable '{}'; {}", dataset.name(), name,
         suggest(name, each_text(grid_variables(dataset), &Variable::path)));
  if (found.size() > 1) {
    const auto spell = [](const Choice& c) { return c.variable->path + (c.member.empty() ? "" : "." + c.member); };
    fail(ErrorKind::variable, "{}: '{}' is ambiguous; name '{}' or '{}' in full", dataset.name(), name, spell(found[0]),
         spell(found[1]));
  }
  return found.front();
}

std::string shape_text(const Variable& variable) {
  const auto names = each_text(variable.dimensions, &Dimension::name);
  return fmt::format("{}({})", variable.path, fmt::join(names.rbegin(), names.rend(), ", "));
}

}  // namespace

std::vector<const Variable*> grid_variables(const Dataset& dataset) {
  std::set<std::string> auxiliary;
  for (const Variable& variable : dataset.variables()) {
    if (is_flat_gmt_grid(dataset, variable)) return {&variable};
    for (const char* attribute : {"bounds", "climatology", "coordinates"})
      for (const std::string& name : split(dataset.text(&variable, attribute), " ,"))
        if (name != variable.name) auxiliary.insert(name.substr(name.rfind('/') + 1));
  }
  std::vector<const Variable*> found;
  for (const Variable& variable : dataset.variables()) {
    const bool is_axis = variable.dimensions.size() == 1 && variable.dimensions[0].name == variable.name;
    if (!variable.members.empty() && !variable.is_opaque && !variable.dimensions.empty() && !is_axis &&
        !auxiliary.contains(variable.name))
      found.push_back(&variable);
  }
  const auto is_list = [](const Variable* variable) { return variable->dimensions.size() == 1; };
  if (!std::ranges::all_of(found, is_list)) std::erase_if(found, is_list);
  return found;
}

std::vector<std::vector<std::string>> group_variables(const Dataset& dataset) {
  constexpr double kMostBytes = 16 << 20;
  constexpr std::size_t kMostVariables = 512;
  std::vector<std::vector<std::string>> groups;
  std::map<std::string, std::size_t> unfilled;  // by what its variables have in common
  std::map<int, int> lists_along;
  for (const Variable& variable : dataset.variables())
    if (variable.dimensions.size() == 1) ++lists_along[variable.dimensions[0].id];
  for (const Variable* variable : grid_variables(dataset)) {
    const Chunking chunking = dataset.chunking(*variable);
    std::string kind = fmt::format("{}|{}|{}|{}|{}|{}", variable->group_prefix(), fmt::join(chunking.edges, ","),
                                   chunking.filtered, variable->element_bytes, dataset.text(variable, "coordinates"),
                                   dataset.text(variable, "grid_mapping"));
    auto bytes = static_cast<double>(variable->element_bytes);
    for (const Dimension& dimension : variable->dimensions) {
      kind += fmt::format("|{}", dimension.id);
      bytes *= static_cast<double>(dimension.length);
    }
    // Of two lists along a dimension, each can be the other's axis, unless they are opened together.
    if (!variable->is_plain() || (variable->dimensions.size() == 1 && lists_along[variable->dimensions[0].id] == 2))
      kind = variable->path;
    const std::size_t group = unfilled.try_emplace(kind, groups.size()).first->second;
    if (group == groups.size()) groups.emplace_back();
    groups[group].push_back(variable->path);
    const std::size_t count = groups[group].size();
    if (count == kMostVariables || static_cast<double>(count + 1) * bytes > kMostBytes) unfilled.erase(kind);
  }
  return groups;
}

std::vector<Choice> choose_variables(const Dataset& dataset, const std::vector<std::string>& names) {
  if (names.empty()) {
    const auto candidates = grid_variables(dataset);
    if (candidates.empty()) fail(ErrorKind::variable, "{}: the file has no grid variable", dataset.name());
    if (candidates.size() > 1)
      fail(ErrorKind::variable, "{}: the file has several grid variables, so name one or more of {}", dataset.name(),
           fmt::join(each_text(candidates, &Variable::path), ", "));
    return {{candidates.front(), ""}};
  }
  std::vector<Choice> choices;
  for (const std::string& name : names) {
    choices.push_back(resolve(dataset, name));
    const Variable& first = *choices.front().variable;
    const Variable& variable = *choices.back().variable;
    if (variable.members.empty())
      fail(ErrorKind::variable, "{}: '{}' does not hold numbers of a fixed size", dataset.name(), variable.path);
    if (!std::ranges::equal(first.dimensions, variable.dimensions, {}, &Dimension::id, &Dimension::id))
      fail(ErrorKind::variable, "{}: {} and {} are not on the same axes", dataset.name(), shape_text(first),
           shape_text(variable));
  }
  return choices;
}

}  // namespace gridcache::detail
