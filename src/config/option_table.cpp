#include "config/option_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <limits>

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

constexpr std::array kTable{
    OptionEntry{"variables", false, "variables or compound members to read (default: the only grid variable)",
                [](Options& o, const Items& items) { o.variables = items; },
                [](const Options& o) { return fmt::to_string(fmt::join(o.variables, ",")); }},
    keyword_option<&Options::interpolation>("interpolation", false, "nearest (default) or linear"),
    keyword_option<&Options::outside>("outside", false, "for points outside: error (default), clamp or nan"),
    keyword_option<&Options::registration>("registration", false, "auto (default), node or cell"),
    keyword_option<&Options::missing>("missing", false, "for missing values: nan (default) or error"),
    keyword_option<&Options::decode>("decode", false, "true (default), or false for the file's raw numbers"),
    OptionEntry{"axes", false, "the axes in lookup order, each as NAME[:SCALE[:OFFSET]], such as x,y,depth:-1000",
                [](Options& o, const Items& items) { o.axes = parse_axes(items); }, print_axes},
    OptionEntry{"region", false, "only this box, as LOW:HIGH for each axis, such as 140:150,30:40",
                [](Options& o, const Items& items) { o.region = parse_region(items); }, print_region},
    keyword_option<&Options::storage>("storage", true,
                                      "auto (default), replicated, distributed, on_demand, direct or loaded"),
    keyword_option<&Options::transport>("transport", true, "auto (default), rma, messages or file"),
    OptionEntry{"cache", true, "cache size on each rank, such as 512MiB",
                [](Options& o, const Items& items) { o.cache = parse_size(items); },
                [](const Options& o) { return fmt::to_string(o.cache); }},
    OptionEntry{
        "threads", true, "how many threads share the cache (default: the rank's CPUs)",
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
    std::ranges::transform(variable, variable.begin(), [](char c) { return c >= 'a' ? char(c - 'a' + 'A') : c; });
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
