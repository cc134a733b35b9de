// A file as variables, dimensions and attributes, whatever its format. The rules of cf/ know no more of it than this.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <gridcache/description.hpp>
#include "base/index_box.hpp"

namespace gridcache::detail {

struct Dimension {
  int id = 0;  ///< unique in the dataset, across groups
  std::string name;
  std::int64_t length = 0;
};

/// A number within a variable's element: the element itself, or a member of a compound at any depth.
struct Member {
  std::string name;  ///< empty for a plain variable
  NumberType type = NumberType::float32;
  std::size_t offset_bytes = 0;
};

struct Variable {
  std::string path;  ///< `group/name`, or the name in the root group
  std::string name;
  std::vector<Dimension> dimensions;  ///< x first
  std::size_t element_bytes = 0;
  std::vector<Member> members;  ///< empty if it holds no numbers
  bool is_opaque = false;       ///< its members are bytes of which the file says no more
  bool is_enumeration = false;

  [[nodiscard]] bool is_plain() const { return members.size() == 1 && members[0].name.empty(); }
  [[nodiscard]] std::string group_prefix() const { return path.substr(0, path.size() - name.size()); }
  [[nodiscard]] bool spans(const Dimension& dimension) const {
    return std::ranges::count(dimensions, dimension.id, &Dimension::id) > 0;
  }
  /// For a variable of at most `kMaxDimensions`.
  [[nodiscard]] IndexBox all_cells() const {
    IndexBox all;
    std::ranges::transform(dimensions, all.count.begin(), &Dimension::length);
    return all;
  }
};

struct NumberAttribute {
  NumberType type = NumberType::float64;
  std::vector<long double> values;
};

struct Chunking {
  std::vector<std::int64_t> edges;  ///< x first; empty if the variable is contiguous
  bool filtered = false;            ///< compressed or checksummed, so that only whole chunks can be read
};

class FileOnDisk;

/// The const calls are thread-safe. Each `Variable` that they take is an element of `variables()`.
class Dataset {
public:
  Dataset() = default;
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;
  virtual ~Dataset() = default;

  /// For messages.
  [[nodiscard]] virtual const std::string& name() const = 0;
  /// Null if it is no single file.
  [[nodiscard]] virtual const FileOnDisk* file() const { return nullptr; }
  /// Of all groups, with outer groups first.
  [[nodiscard]] virtual const std::vector<Variable>& variables() const = 0;

  [[nodiscard]] virtual std::vector<std::string> attribute_names(const Variable& owner) const = 0;
  /// Attributes of `owner`, or global ones if it is null. Empty if absent.
  [[nodiscard]] virtual std::string text(const Variable* owner, const char* attribute) const = 0;
  /// Text that spells numbers counts too.
  [[nodiscard]] virtual NumberAttribute numbers(const Variable* owner, const char* attribute) const = 0;
  /// `_FillValue`, if it is one element of the variable's own type, which may be a compound.
  [[nodiscard]] virtual std::vector<std::byte> fill_element(const Variable& /*variable*/) const { return {}; }
  /// What a cell that was never written reads as, in a variable that names no fill value.
  [[nodiscard]] virtual std::optional<long double> default_fill(NumberType /*type*/) const { return std::nullopt; }
  /// False if there are none, or the format cannot tell.
  [[nodiscard]] virtual bool has_unwritten_cells(const Variable& /*variable*/) const { return false; }

  /// Raw elements in the machine's byte order, with x fastest.
  virtual void read(const Variable& variable, const IndexBox& box, std::byte* elements) const = 0;

  // These only affect speed.
  [[nodiscard]] virtual Chunking chunking(const Variable& /*variable*/) const { return {}; }
  /// Says that much of the variable will be read, and whether compressed chunks will be read whole.
  virtual void expect_reads(const Variable& /*variable*/, bool /*of_whole_chunks*/) {}
  /// Does now what only a caller's thread may do for the next read of that box. True if a background thread can then
  /// do the rest.
  [[nodiscard]] virtual bool stage(const Variable& /*variable*/, const IndexBox& /*box*/) const { return false; }
};

}  // namespace gridcache::detail
