#include "config/option_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <functional>
#include <limits>
#include <set>

#include <gridcache/box.hpp>
#include "base/fail.hpp"
#include "base/text.hpp"

namespace gridcache {
namespace detail {
namespace {

// In the order of the enumerators.
constexpr auto keywords(Interpolation) { return std::array{"nearest", "linear"}; }
constexpr auto keywords(Outside) { return std::array{"error", "clamp", "nan"}; }
constexpr auto keywords(Missing) { return std::array{"nan", "error"}; }
constexpr auto keywords(Registration) { return std::array{"auto", "node", "cell"}; }
constexpr auto keywords(Coordinates) { return std::array{"auto", "basic", "none"}; }
constexpr auto keywords(Storage) {
  return std::array{"auto", "replicated", "distributed", "on_demand", "direct", "loaded"};
}
constexpr auto keywords(Transport) { return std::array{"auto", "rma", "messages", "file"}; }
constexpr auto keywords(Numa) { return std::array{"place", "copy", "off"}; }
constexpr auto keywords(bool) { return std::array{"false", "true", "off", "on", "no", "yes", "0", "1"}; }

template <class Value>
std::string_view keyword_of(Value value) {
  return keywords(value).at(static_cast<std::size_t>(value));
}

const std::string& single(const Items& items) {
  if (items.empty()) fail(ErrorKind::option, "a value is needed");
  if (items.size() > 1) fail(ErrorKind::option, "one value is needed, not the list '{}'", fmt::join(items, ","));
  return items.front();
}

template <class Value>
Value parse_keyword(const Items& items) {
  const auto words = keywords(Value{});
  const std::size_t index = choose("value", single(items), {words.begin(), words.end()});
  return static_cast<Value>(std::is_same_v<Value, bool> ? index % 2 : index);
}

/// `auto` is 0.
std::int64_t parse_count(std::string_view text, std::int64_t most) {
  const auto count = fold(text) == "auto" ? 0 : parse_integer(text);
  if (!count || *count < 0 || *count > most)
    fail(ErrorKind::option, "'{}' is neither auto nor a whole number up to {}", text, most);
  return *count;
}

std::uint64_t parse_size(const Items& items) {
  if (items.size() > 1)
    fail(ErrorKind::option, "the comma in '{}' is ambiguous; write a size as 1500 MB or 1.5 GB", fmt::join(items, ","));
  const std::string_view text = single(items);
  if (fold(text) == "auto") return 0;
  const std::size_t digits = text.find_last_of("0123456789.") + 1;
  const auto amount = parse_number(text.substr(0, digits));
  const std::string unit = fold(text.substr(digits));
  const std::size_t prefix = unit.empty() ? std::string_view::npos : std::string_view{"kmgt"}.find(unit[0]);
  const std::string rest = prefix == std::string_view::npos ? unit : unit.substr(1);
  const bool known_unit = rest.empty() || rest == "b" || (rest != unit && (rest == "ib" || rest == "i"));
  if (!amount || !known_unit || *amount < 0)
    fail(ErrorKind::option, "'{}' is not a size such as 512MB or 0.5 GiB", text);
  // A bare K, M or G is binary, as in batch scripts.
  const double bytes = *amount * std::pow(rest == "b" ? 1000 : 1024, static_cast<double>(prefix + 1));
  if (bytes > 0x1p60) fail(ErrorKind::option, "'{}' is more than 1 EiB", text);
  if (bytes != std::floor(bytes) && bytes < 1024) fail(ErrorKind::option, "'{}' lacks a unit such as MiB", text);
  return static_cast<std::uint64_t>(bytes);
}

std::vector<std::int64_t> parse_block(const Items& items) {
  std::vector<std::int64_t> edges;
  for (const std::string& item : items)
    for (const std::string& edge : split(item, "xX ")) edges.push_back(parse_count(edge, std::int64_t{1} << 32));
  if (edges.size() > kMaxDimensions) fail(ErrorKind::option, "a block has at most {} edges", kMaxDimensions);
  return edges;
}

double parse_finite(std::string_view text) {
  const auto number = parse_number(trim(text));
  if (!number || !std::isfinite(*number)) fail(ErrorKind::option, "'{}' is not a number", text);
  return *number;
}

std::vector<AxisChoice> parse_axes(const Items& items) {
  std::vector<AxisChoice> axes;
  for (const std::string& item : items) {
    const Items parts = split(item, ":");
    if (parts.empty() || parts.size() > 3 || std::ssize(parts) != std::ranges::count(item, ':') + 1)
      fail(ErrorKind::option, "'{}' is not NAME, NAME:SCALE or NAME:SCALE:OFFSET", item);
    axes.push_back(
        {parts[0], parts.size() > 1 ? parse_finite(parts[1]) : 1, parts.size() > 2 ? parse_finite(parts[2]) : 0});
    if (axes.back().scale == 0) fail(ErrorKind::option, "the scale of '{}' cannot be 0", parts[0]);
  }
  return axes;
}

std::string print_axes(const Options& options) {
  Items items;
  for (const AxisChoice& axis : options.axes)
    items.push_back(fmt::format("{}:{}:{}", axis.name, axis.scale, axis.offset));
  return fmt::to_string(fmt::join(items, ","));
}

/// LOW:HIGH for each axis, where an empty side is open; or GMT's WEST/EAST/SOUTH/NORTH.
std::optional<Box> parse_region(const Items& items) {
  constexpr double kOpen = std::numeric_limits<double>::infinity();
  if (items.empty()) return std::nullopt;
  Box box;
  if (const Items sides = split(items[0], "/"); items.size() == 1 && sides.size() > 1 && sides.size() % 2 == 0) {
    for (std::size_t n = 0; n < sides.size(); ++n)
      (n % 2 == 0 ? box.lower : box.upper).push_back(parse_finite(sides[n]));
    return box;
  }
  for (const std::string_view item : items) {
    const std::size_t colon = item.find(':');
    if (colon == std::string_view::npos)
      fail(ErrorKind::option, "'{}' is not a range; write one for each axis, as in 140:150,30:40", item);
    box.lower.push_back(colon == 0 ? -kOpen : parse_finite(item.substr(0, colon)));
    box.upper.push_back(colon + 1 == item.size() ? kOpen : parse_finite(item.substr(colon + 1)));
  }
  return box;
}

std::string print_region(const Options& options) {
  const auto& [lower, upper] = options.region.value_or(Box{});
  return fmt::format("{}", fmt::join(lower, ",")) + (lower.empty() ? "" : " to ") +
         fmt::format("{}", fmt::join(upper, ","));
}

template <auto Member>
constexpr OptionEntry keyword_option(std::string_view name, bool only_tunes, std::string_view help) {
  using Value = std::remove_reference_t<decltype(std::declval<Options&>().*Member)>;
  return {name, only_tunes, help, [](Options& o, const Items& items) { o.*Member = parse_keyword<Value>(items); },
          [](const Options& o) { return std::string{keyword_of(o.*Member)}; }};
}

/// NAME=VALUE, or the value alone with an empty name.
std::pair<std::string, std::string> name_and_value(const std::string& item) {
  const std::size_t equals = item.find('=');
  if (equals == std::string::npos) return {"", item};
  const std::string_view name = trim(std::string_view{item}.substr(0, equals)),
                         value = trim(std::string_view{item}.substr(equals + 1));
  if (name.empty() || value.empty()) fail(ErrorKind::option, "'{}' is not NAME=VALUE", item);
  return {std::string{name}, std::string{value}};
}

/// Adds to what the map has, so that naming one axis does not undo what a YAML file says of another.
void parse_map(const Items& items, auto& map, std::string_view example, auto&& parse_value) {
  std::set<std::string> seen;
  for (const std::string& item : items) {
    const auto [name, value] = name_and_value(item);
    if (name.empty()) fail(ErrorKind::option, "'{}' is not NAME=VALUE, as in {}", item, example);
    if (!seen.insert(name).second) fail(ErrorKind::option, "'{}' is given twice", name);
    map[name] = parse_value(value);
  }
}

std::string print_map(const auto& map, auto&& print_value) {
  Items items;
  for (const auto& [name, value] : map) items.push_back(fmt::format("{}={}", name, print_value(value)));
  return fmt::to_string(fmt::join(items, ","));
}

/// A keyword for all, or NAME=KEYWORD for some and default=KEYWORD for the rest.
template <auto Member, auto Exceptions>
constexpr OptionEntry option_with_exceptions(std::string_view name, std::string_view help) {
  using Value = std::remove_reference_t<decltype(std::declval<Options&>().*Member)>;
  const auto parse = [](Options& o, const Items& items) {
    Items bare, named;
    for (const std::string& item : items) (name_and_value(item).first.empty() ? bare : named).push_back(item);
    if (!bare.empty() || named.empty()) {
      o.*Member = parse_keyword<Value>(bare);
      (o.*Exceptions).clear();
    }
    parse_map(named, o.*Exceptions, "", [](const std::string& word) { return parse_keyword<Value>({word}); });
    if (const auto rest = (o.*Exceptions).extract("default")) o.*Member = rest.mapped();
  };
  const auto print = [](const Options& o) {
    const std::string exceptions = print_map(o.*Exceptions, keyword_of<Value>);
    return fmt::format("{}{}{}", keyword_of(o.*Member), exceptions.empty() ? "" : ",", exceptions);
  };
  return {name, false, help, parse, print};
}

template <auto Member>
constexpr OptionEntry units_option(std::string_view name, std::string_view help) {
  return {name, false, help,
          [](Options& o, const Items& items) { parse_map(items, o.*Member, "depth=m", std::identity{}); },
          [](const Options& o) { return print_map(o.*Member, std::identity{}); }};
}

std::vector<double> parse_fill(const Items& items) {
  std::vector<double> numbers;
  for (const std::string& item : items) {
    const auto number = parse_number(item);
    if (!number) fail(ErrorKind::option, "'{}' is not a number", item);
    numbers.push_back(*number);
  }
  return numbers;
}

constexpr std::array kTable{
    OptionEntry{"variables", false, "variables or compound members to read (default: the only grid variable)",
                [](Options& o, const Items& items) { o.variables = items; },
                [](const Options& o) { return fmt::to_string(fmt::join(o.variables, ",")); }},
    option_with_exceptions<&Options::interpolation, &Options::interpolation_along>(
        "interpolation", "nearest (default) or linear; for one axis or field, as in linear,time=nearest"),
    option_with_exceptions<&Options::outside, &Options::outside_along>(
        "outside", "for points outside: error (default), clamp or nan; for one axis, as in depth=clamp"),
    keyword_option<&Options::registration>("registration", false, "auto (default), node or cell"),
    keyword_option<&Options::missing>("missing", false, "for missing values: nan (default) or error"),
    keyword_option<&Options::decode>("decode", false, "true (default), or false for the file's raw numbers"),
    OptionEntry{"axes", false, "the axes in lookup order, each as NAME[:SCALE[:OFFSET]], such as x,y,depth:-1000",
                [](Options& o, const Items& items) { o.axes = parse_axes(items); }, print_axes},
    OptionEntry{"region", false, "only this box, as LOW:HIGH for each axis, such as 140:150,30:40",
                [](Options& o, const Items& items) { o.region = parse_region(items); }, print_region},
    OptionEntry{"slice", false, "fix an axis at a coordinate, and drop it from the points, as in depth=100",
                [](Options& o, const Items& items) { parse_map(items, o.slice, "depth=100", parse_finite); },
                [](const Options& o) { return print_map(o.slice, std::identity{}); }},
    units_option<&Options::units>("units", "your units for an axis or field, as in depth=m,vs=m/s"),
    units_option<&Options::file_units>("file_units", "what the file's units mean, as in vs=km/s"),
    OptionEntry{"fill", false, "more raw numbers that are missing",
                [](Options& o, const Items& items) { o.fill = parse_fill(items); },
                [](const Options& o) { return fmt::to_string(fmt::join(o.fill, ",")); }},
    keyword_option<&Options::coordinates>("coordinates", false,
                                          "auto (default), basic for 1-D axes alone, or none to count cells"),
    keyword_option<&Options::storage>("storage", true,
                                      "auto (default), replicated, distributed, on_demand, direct or loaded"),
    keyword_option<&Options::transport>("transport", true, "auto (default), rma, messages or file"),
    OptionEntry{"cache", true, "cache size on each rank, such as 512MiB",
                [](Options& o, const Items& items) { o.cache = parse_size(items); },
                [](const Options& o) { return fmt::to_string(o.cache); }},
    OptionEntry{
        "threads", true, "how many threads to work on (default: the rank's CPUs)",
        [](Options& o, const Items& items) { o.threads = static_cast<int>(parse_count(single(items), 32'000)); },
        [](const Options& o) { return fmt::to_string(o.threads); }},
    keyword_option<&Options::numa>("numa", true, "place (default), copy or off"),
    OptionEntry{"block", true, "block edges in cells, x first, such as 64x64",
                [](Options& o, const Items& items) { o.block = parse_block(items); },
                [](const Options& o) { return fmt::to_string(fmt::join(o.block, ",")); }},
    OptionEntry{
        "readers", true, "how many ranks read the file and scatter it (default: each reads its share)",
        [](Options& o, const Items& items) { o.readers = static_cast<int>(parse_count(single(items), 1 << 30)); },
        [](const Options& o) { return fmt::to_string(o.readers); }},
    keyword_option<&Options::report>("report", true, "print the counters at the end"),
    keyword_option<&Options::share>("share", true, "on (default), or off for a private copy in each process"),
};

void parse_as(std::string_view label, const OptionEntry& entry, Options& options, const Items& items) {
  try {
    entry.parse(options, items);
  } catch (const Error& error) {
    fail(ErrorKind::option, "{}: {}", label, error.what());
  }
}

}  // namespace

std::span<const OptionEntry> option_table() { return kTable; }

std::vector<std::string> option_names() { return each_text(kTable, &OptionEntry::name); }

void set_option(Options& options, std::string_view name, const Items& items) {
  const OptionEntry& entry = kTable[choose("option", name, option_names())];
  parse_as(entry.name, entry, options, items);
}

Options with_environment(Options options) {
  for (const OptionEntry& entry : kTable) {
    if (!entry.only_tunes) continue;
    std::string variable = fmt::format("GRIDCACHE_{}", entry.name);
    std::ranges::transform(variable, variable.begin(),
                           [](char c) { return c >= 'a' ? static_cast<char>(c - 'a' + 'A') : c; });
    const char* value = std::getenv(variable.c_str());
    if (value != nullptr && !trim(value).empty())
      parse_as(variable, entry, options, split(value, ","));
    else
      parse_as(entry.name, entry, options, split(entry.print(options), ","));
  }
  return options;
}

std::string print_options(const Options& options, bool only_tunes) {
  std::string lines;
  for (const OptionEntry& entry : kTable)
    if (entry.only_tunes == only_tunes) lines += fmt::format("{}={}\n", entry.name, entry.print(options));
  return lines;
}

std::string_view keyword(Storage storage) { return keyword_of(storage); }
std::string_view keyword(Transport transport) { return keyword_of(transport); }
std::string_view keyword(Numa numa) { return keyword_of(numa); }

}  // namespace detail

void Options::set(std::string_view name, std::string_view value) {
  detail::set_option(*this, name, detail::split(value, ","));
}

void Options::set_all(std::string_view settings) {
  for (const std::string& setting : detail::split(settings, ";\n")) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos) detail::fail(ErrorKind::option, "'{}' is not NAME=VALUE", setting);
    set(setting.substr(0, equals), setting.substr(equals + 1));
  }
}

}  // namespace gridcache
