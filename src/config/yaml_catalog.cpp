#include "config/yaml_catalog.hpp"

#include <fmt/format.h>
#include <yaml-cpp/depthguard.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "base/fail.hpp"
#include "base/text.hpp"
#include "config/option_table.hpp"

namespace gridcache::detail {
namespace {

/// Aliases and inherited defaults let a small file stand for a huge one, so what it expands to is bounded too.
constexpr std::size_t kMaxExpandedBytes = std::size_t{64} << 20;
constexpr int kMaxMergeDepth = 16;

struct Entry {
  std::string name;
  YAML::Node key;
  YAML::Node value;
};

struct DocumentStarts final : YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;

  void OnDocumentStart(Mark mark) override { repeats = std::exchange(last, mark).pos == mark.pos; }
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

  YAML::Mark last = YAML::Mark::null_mark();
  bool repeats = false;
};

/// Causes of errors that cannot be seen in an editor.
std::string hint_at_unseen(const std::string& text) {
  bool tabs = false, no_break_spaces = false;
  std::istringstream lines{text};
  for (std::string line; std::getline(lines, line);) {
    const std::string_view content = std::string_view{line}.substr(0, line.find('#'));
    tabs |= content.starts_with('\t') && content.find_first_not_of(" \t\r") != std::string_view::npos;
    no_break_spaces |= content.find("\xC2\xA0") != std::string_view::npos;
  }
  const bool old_line_ends = text.find('\r') != std::string::npos && text.find('\n') == std::string::npos;
  return fmt::format("{}{}{}", tabs ? " (indent with spaces, not tabs)" : "",
                     no_break_spaces ? " (the file has no-break spaces; retype them)" : "",
                     old_line_ends ? " (its lines end in CR alone)" : "");
}

class CatalogParser {
public:
  explicit CatalogParser(std::filesystem::path file) : file_{std::move(file)} {}

  std::vector<GridSpec> parse(const std::string& text, Options defaults) {
    hint_ = hint_at_unseen(text);
    std::vector<YAML::Node> documents = load(text);
    std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
    if (documents.size() > 1) refuse(documents[1].Mark(), "a second YAML document; put all grids under one 'grids'");
    const auto sections = entries(documents.empty() ? YAML::Node{} : documents[0], "the file");

    for (const Entry& section : sections) {
      if (fold(section.name) == "defaults")
        for (const Entry& entry : entries(section.value, "'defaults'")) set(defaults, entry, {});
      else if (fold(section.name) != "grids")
        refuse_key(section, {"defaults", "grids"});
    }
    std::vector<GridSpec> grids;
    for (const Entry& section : sections)
      if (fold(section.name) == "grids")
        for (const Entry& entry : entries(section.value, "'grids'", false)) grids.push_back(grid(entry, defaults));
    if (grids.empty()) fail(ErrorKind::option, "{}: no grid is listed under 'grids'{}", file_.string(), hint_);
    return grids;
  }

private:
  [[noreturn]] void refuse(const YAML::Mark& mark, std::string_view cause) const {
    fail(ErrorKind::option, "{}:{}: {}", file_.string(), std::max(mark.line, 0) + 1, std::string{cause} + hint_);
  }

  [[noreturn]] void refuse_key(const Entry& entry, const Items& known) const {
    refuse(entry.key.Mark(), fmt::format("unknown key '{}'; {}", entry.name, suggest(entry.name, known)));
  }

  void spend(const YAML::Node& node, std::size_t bytes) {
    expanded_bytes_ += bytes + 64;
    if (expanded_bytes_ > kMaxExpandedBytes)
      refuse(node.Mark(), fmt::format("the file expands to more than {}", format_bytes(kMaxExpandedBytes)));
  }

  [[nodiscard]] std::vector<YAML::Node> load(const std::string& text) const {
    try {
      // At a comma outside any list, yaml-cpp finds empty documents without end.
      std::istringstream stream{text};
      DocumentStarts starts;
      for (YAML::Parser parser{stream}; parser.HandleNextDocument(starts);)
        if (starts.repeats) refuse(starts.last, "not valid YAML: a stray character, such as a comma outside any list");
      return YAML::LoadAll(text);
    } catch (const YAML::DeepRecursion& error) {
      refuse(error.mark, "nested too deeply");
    } catch (const YAML::Exception& error) {
      refuse(error.mark, "not valid YAML: " + error.msg);
    }
  }

  /// A map's entries. Those merged in by `<<` come first, so that the map's own override them.
  std::vector<Entry> entries(const YAML::Node& map, std::string_view what, bool any_case = true, int depth = 0) {
    if (map.IsNull()) return {};
    if (!map.IsMap()) refuse(map.Mark(), fmt::format("{} must hold entries of the form 'key: value'", what));
    if (depth > kMaxMergeDepth) refuse(map.Mark(), "'<<' is nested too deeply");
    std::vector<Entry> found;
    std::vector<Entry> own;
    std::set<std::string> seen;
    for (const auto& pair : map) {
      const std::string name = scalar(pair.first, "a key");
      if (!seen.insert(any_case ? fold(name) : name).second)
        refuse(pair.first.Mark(), fmt::format("'{}' is given twice", name));
      if (name != "<<")
        own.push_back({name, pair.first, pair.second});
      else
        for (const Entry& merged : entries(pair.second, "'<<'", any_case, depth + 1)) found.push_back(merged);
    }
    for (const Entry& entry : own) found.push_back(entry);
    return found;
  }

  std::string scalar(const YAML::Node& node, std::string_view what) {
    if (!node.IsScalar()) refuse(node.Mark(), fmt::format("{} must be a single value", what));
    spend(node, node.Scalar().size());
    return node.Scalar();
  }

  Items scalars(const YAML::Node& list) {
    if (!list.IsSequence()) return split(scalar(list, "the value"), ",");
    Items items;
    for (const auto& item : list) items.push_back(scalar(item, "an item of the list"));
    return items;
  }

  /// `{name: depth, scale: -1000}`, or `depth: {scale: -1000}`, as the text depth:-1000:0.
  std::string axis_item(std::string name, const YAML::Node& node) {
    std::string scale = "1", offset = "0";
    for (const Entry& entry : entries(node, "an axis")) {
      if (name.empty() && node.size() == 1 && entry.value.IsMap()) return axis_item(entry.name, entry.value);
      const std::string key = fold(entry.name);
      if (key != "name" && key != "scale" && key != "offset") refuse_key(entry, {"name", "scale", "offset"});
      (key == "name" ? name : (key == "scale" ? scale : offset)) = scalar(entry.value, entry.name);
    }
    return fmt::format("{}:{}:{}", name, scale, offset);
  }

  /// `{lower: [140, 30], upper: [150, 40]}` as the texts 140:150 and 30:40.
  Items corner_items(const YAML::Node& node) {
    Items lower, upper;
    for (const Entry& entry : entries(node, "a region")) {
      if (fold(entry.name) != "lower" && fold(entry.name) != "upper") refuse_key(entry, {"lower", "upper"});
      (fold(entry.name) == "lower" ? lower : upper) = scalars(entry.value);
    }
    if (lower.size() != upper.size()) refuse(node.Mark(), "'lower' and 'upper' must be equally long");
    for (std::size_t d = 0; d < lower.size(); ++d) lower[d] += ":" + upper[d];
    return lower;
  }

  /// Lists and maps become the text that the option has on the command line, so that it has one parser.
  Items items_of(const Entry& entry) {
    const bool axes = fold(entry.name) == "axes", region = fold(entry.name) == "region";
    if (region && entry.value.IsMap()) return corner_items(entry.value);
    Items items;
    if (entry.value.IsMap() && !axes) {
      for (const Entry& each : entries(entry.value, entry.name, false))
        items.push_back(fmt::format("{}={}", each.name, scalar(each.value, fmt::format("'{}'", each.name))));
      return items;
    }
    if (entry.value.IsScalar() || !(axes || region)) return scalars(entry.value);
    if (entry.value.IsMap())
      for (const Entry& axis : entries(entry.value, "'axes'", false)) items.push_back(axis_item(axis.name, axis.value));
    else
      for (const auto& item : entry.value)
        items.push_back(axes && item.IsMap() ? axis_item("", item) : fmt::to_string(fmt::join(scalars(item), ":")));
    return items;
  }

  void set(Options& options, const Entry& entry, const Items& other_keys) {
    Items known = option_names();
    if (std::ranges::find(known, fold(entry.name)) == known.end()) {
      known.insert(known.begin(), other_keys.begin(), other_keys.end());
      refuse_key(entry, known);
    }
    if (entry.value.IsNull()) refuse(entry.key.Mark(), fmt::format("'{}' has no value", entry.name));
    const Items items = items_of(entry);
    try {
      set_option(options, entry.name, items);
    } catch (const Error& error) {
      refuse(entry.key.Mark(), error.what());
    }
  }

  std::filesystem::path path(const YAML::Node& node) { return file_.parent_path() / scalar(node, "'file'"); }

  /// A grid or one of its levels: a file name, or a map. `levels` is null where there can be none.
  LevelSpec level(const YAML::Node& node, const Options& inherited, YAML::Node* levels) {
    const std::size_t items = inherited.variables.size() + inherited.axes.size() + inherited.fill.size() +
                              inherited.slice.size() + inherited.units.size() + inherited.file_units.size() +
                              inherited.outside_along.size() + inherited.interpolation_along.size();
    spend(node, sizeof(LevelSpec) + items * sizeof(AxisChoice) + print_options(inherited, false).size());
    LevelSpec spec{.options = inherited};
    if (node.IsScalar()) return {path(node), inherited};
    for (const Entry& entry : entries(node, "a grid")) {
      if (fold(entry.name) == "file")
        spec.file = path(entry.value);
      else if (fold(entry.name) == "levels" && levels != nullptr)
        levels->reset(entry.value);
      else
        set(spec.options, entry, levels != nullptr ? Items{"file", "levels"} : Items{"file"});
    }
    return spec;
  }

  GridSpec grid(const Entry& entry, const Options& defaults) {
    YAML::Node levels;
    const LevelSpec whole = level(entry.value, defaults, &levels);
    if (whole.file.empty() == levels.IsNull())
      refuse(entry.key.Mark(), fmt::format("grid '{}' needs either 'file' or 'levels'", entry.name));
    if (levels.IsNull()) return {entry.name, {whole}};
    if (!levels.IsSequence() || levels.size() == 0) refuse(levels.Mark(), "'levels' must list files, coarse to fine");
    GridSpec spec{.name = entry.name};
    for (const auto& node : levels) {
      spec.levels.push_back(level(node, whole.options, nullptr));
      if (spec.levels.back().file.empty()) refuse(node.Mark(), "this level has no 'file'");
    }
    return spec;
  }

  std::filesystem::path file_;
  std::string hint_;
  std::size_t expanded_bytes_ = 0;
};

}  // namespace

std::vector<GridSpec> parse_catalog(const std::string& text, const std::filesystem::path& file,
                                    const Options& defaults) {
  return CatalogParser{file}.parse(text, defaults);
}

}  // namespace gridcache::detail
