#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include <gridcache/description.hpp>
#include "base/index_box.hpp"
#include "io/file_on_disk.hpp"

namespace gridcache::detail {

struct Dimension {
  int id = 0;  ///< unique in the file, across groups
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
  int group = 0;
  int id = 0;
  std::string path;  ///< `group/name`, or the name in the root group
  std::string name;
  std::vector<Dimension> dimensions;  ///< x first
  std::size_t element_bytes = 0;
  std::vector<Member> members;              ///< empty if it holds no numbers
  bool shares_name_with_dimension = false;  ///< without being its coordinates
  /// Set if a dimension other than the slowest is unlimited: the extents that the variable has been written to, or none
  /// if they cannot be told.
  std::optional<std::vector<std::int64_t>> written;

  [[nodiscard]] bool is_plain() const { return members.size() == 1 && members[0].name.empty(); }
  [[nodiscard]] std::string group_prefix() const { return path.substr(0, path.size() - name.size()); }
  [[nodiscard]] std::string hdf5_path() const {
    return shares_name_with_dimension ? group_prefix() + "_nc4_non_coord_" + name : path;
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

/// A netCDF file open for reading. Thread-safe.
class NetcdfFile {
public:
  explicit NetcdfFile(const std::filesystem::path& path);
  NetcdfFile(const NetcdfFile&) = delete;
  NetcdfFile& operator=(const NetcdfFile&) = delete;

  [[nodiscard]] const std::string& name() const { return on_disk_.name(); }
  [[nodiscard]] const FileOnDisk& on_disk() const { return on_disk_; }
  /// Of all groups.
  [[nodiscard]] const std::vector<Variable>& variables() const { return variables_; }

  /// Attributes of `owner`, or global ones if it is null. Empty if absent.
  [[nodiscard]] std::string text(const Variable* owner, const char* attribute) const;
  /// Text that spells numbers counts too.
  [[nodiscard]] NumberAttribute numbers(const Variable* owner, const char* attribute) const;
  /// `_FillValue`, if it is one element of the variable's own type.
  [[nodiscard]] std::vector<std::byte> fill_element(const Variable& variable) const;

  [[nodiscard]] Chunking chunking(const Variable& variable) const;
  void set_chunk_cache(const Variable& variable, std::size_t bytes) const;

  /// Raw elements in the machine's byte order.
  void read(const Variable& variable, const IndexBox& box, std::byte* elements) const;

private:
  struct Handle {
    int id = -1;
    ~Handle();
  };
  struct Attribute {
    int group;
    int owner;
    int type = 0;
    std::size_t length = 0;
  };

  void check(int status, std::string_view doing = "read its header") const;
  [[nodiscard]] Attribute find(const Variable* owner, const char* attribute) const;
  /// `unlimited` are those dimensions of the groups above.
  void list_group(int group, const std::string& prefix, std::vector<int> unlimited);
  void read_box(const Variable& variable, const IndexBox& box, std::byte* elements) const;
  /// What a cell holds that was never written.
  [[nodiscard]] std::vector<std::byte> blank_element(const Variable& variable) const;
  /// False if the type holds strings or other pointers, which cannot be copied as bytes.
  bool list_members(int type, const std::string& name, std::size_t offset, std::vector<Member>& members) const;

  FileOnDisk on_disk_;
  Handle handle_;
  std::vector<Variable> variables_;
};

}  // namespace gridcache::detail
