#include "io/cf/attributes.hpp"

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"

namespace gridcache::detail {
namespace {

Attribute read_attribute(const Dataset& dataset, const Variable& variable, const std::string& name) {
  Attribute attribute{name, dataset.text(&variable, name.c_str())};
  if (attribute.text.empty())
    for (const long double number : dataset.numbers(&variable, name.c_str()).values)
      attribute.numbers.push_back(static_cast<double>(number));
  return attribute;
}

}  // namespace

std::string units_of(const Dataset& dataset, const Variable& variable, const std::string& name,
                     const Options& options) {
  if (const auto given = options.file_units.find(name); given != options.file_units.end()) return given->second;
  for (const char* attribute : {"units", "Unit", "Units", "unit", "UNITS"})
    if (std::string units = dataset.text(&variable, attribute); !units.empty()) return units;
  return "";
}

const Variable* find_referenced(const Dataset& dataset, const Variable& from, std::string_view reference) {
  if (reference.empty()) return nullptr;
  const auto& all = dataset.variables();
  for (std::filesystem::path group = "/" + from.path; group.has_relative_path();) {
    group = group.parent_path();
    const std::string path = (group / reference).lexically_normal().relative_path().string();
    if (const auto found = std::ranges::find(all, path, &Variable::path); found != all.end()) return &*found;
  }
  const auto elsewhere = std::ranges::find(all, reference, &Variable::name);
  return elsewhere == all.end() ? nullptr : &*elsewhere;
}

std::vector<const Variable*> listed_coordinates(const Dataset& dataset, std::span<const Variable* const> data) {
  std::vector<const Variable*> listed;
  for (const Variable* variable : data)
    for (const std::string& name : split(dataset.text(variable, "coordinates"), " ,"))
      if (const Variable* found = find_referenced(dataset, *variable, name);
          found != nullptr && std::ranges::count(listed, found) == 0)
        listed.push_back(found);
  return listed;
}

std::vector<Attribute> descriptive_attributes(const Dataset& dataset, const Variable& variable) {
  std::vector<Attribute> kept;
  for (const std::string& name : dataset.attribute_names(variable))
    if (is_one_of(name, {"standard_name", "long_name", "axis", "positive", "calendar", "month_lengths", "leap_year",
                         "leap_month", "modulo", "cell_methods", "flag_values", "flag_masks", "flag_meanings",
                         "units_metadata"}))
      kept.push_back(read_attribute(dataset, variable, name));
  return kept;
}

std::vector<Attribute> read_grid_mapping(const Dataset& dataset, const Variable& variable) {
  // Either a name, or as in "national_grid: x y wgs84: lat lon". Of those, the first with one of our axes holds.
  const auto words = split(dataset.text(&variable, "grid_mapping"), " ");
  std::string name = words.empty() ? "" : words.front(), current;
  for (const std::string& word : words) {
    if (word.ends_with(':')) current = word;
    if (current.empty() || std::ranges::count(variable.dimensions, word, &Dimension::name) == 0) continue;
    name = current;
    break;
  }
  const Variable* mapping = find_referenced(dataset, variable, name.substr(0, name.find(':')));
  std::vector<Attribute> attributes;
  if (mapping == nullptr) return attributes;
  for (const std::string& attribute : dataset.attribute_names(*mapping))
    if (!attribute.starts_with('_')) attributes.push_back(read_attribute(dataset, *mapping, attribute));
  return attributes;
}

}  // namespace gridcache::detail
