#include "io/netcdf/variable_list.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/fail.hpp"
#include "io/netcdf/netcdf_call.hpp"

namespace gridcache::detail {
namespace {

class VariableLister {
public:
  VariableLister(int root, std::string file_name) : root_{root}, file_name_{std::move(file_name)} {}

  [[nodiscard]] std::vector<ListedVariable> list() && {
    list_group(root_, "", {});
    return std::move(listed_);
  }

private:
  void check(int status) const { check_netcdf(status, file_name_, "read its header"); }
  [[nodiscard]] const Dimension& dimension_of(int group, int id);
  /// `unlimited` are those dimensions of the groups above.
  void list_group(int group, const std::string& prefix, std::vector<int> unlimited);
  /// False if the type holds strings or other pointers, which cannot be copied as bytes.
  bool list_members(int type, const std::string& name, std::size_t offset, std::vector<Member>& members) const;

  int root_;
  std::string file_name_;
  std::map<int, Dimension> dimensions_;
  std::vector<ListedVariable> listed_;
};

const Dimension& VariableLister::dimension_of(int group, int id) {
  // For the length of an unlimited one, netCDF looks at every variable.
  if (!dimensions_.contains(id)) {
    NetcdfName name{};
    std::size_t length = 0;
    check(nc_inq_dim(group, id, name.data(), &length));
    dimensions_[id] = {id, name.data(), static_cast<std::int64_t>(length)};
  }
  return dimensions_[id];
}

void VariableLister::list_group(int group, const std::string& prefix, std::vector<int> unlimited) {
  int count = 0;
  check(nc_inq_unlimdims(group, &count, nullptr));
  unlimited.resize(unlimited.size() + static_cast<std::size_t>(count));
  check(nc_inq_unlimdims(group, nullptr, unlimited.data() + unlimited.size() - count));
  check(nc_inq_nvars(group, &count));
  NetcdfName name{};
  for (int id = 0; id < count; ++id) {
    nc_type type = NC_NAT;
    int rank = 0;
    check(nc_inq_var(group, id, name.data(), &type, &rank, nullptr, nullptr));
    Variable variable{.path = prefix + name.data(), .name = name.data()};
    std::vector<int> dimensions(static_cast<std::size_t>(rank));
    check(nc_inq_vardimid(group, id, dimensions.data()));
    const bool has_inner_unlimited =
        rank > 1 && std::find_first_of(dimensions.begin() + 1, dimensions.end(), unlimited.begin(), unlimited.end()) !=
                        dimensions.end();
    std::ranges::reverse(dimensions);
    for (const int dimension : dimensions) variable.dimensions.push_back(dimension_of(group, dimension));
    check(nc_inq_type(group, type, nullptr, &variable.element_bytes));
    if (!list_members(type, "", 0, variable.members)) variable.members.clear();
    int kind = 0;
    if (type > NC_MAX_ATOMIC_TYPE) check(nc_inq_user_type(group, type, nullptr, nullptr, nullptr, nullptr, &kind));
    variable.is_opaque = kind == NC_OPAQUE;
    variable.is_enumeration = kind == NC_ENUM;
    listed_.push_back({std::move(variable), group, id, has_inner_unlimited});
  }

  check(nc_inq_grps(group, &count, nullptr));
  std::vector<int> children(static_cast<std::size_t>(count));
  check(nc_inq_grps(group, nullptr, children.data()));
  for (const int child : children) {
    check(nc_inq_grpname(child, name.data()));
    list_group(child, prefix + name.data() + "/", unlimited);
  }
}

bool VariableLister::list_members(int type, const std::string& name, std::size_t offset,
                                  std::vector<Member>& members) const {
  if (const auto number = number_type(type)) members.push_back({name, *number, offset});
  if (type <= NC_MAX_ATOMIC_TYPE) return type != NC_STRING;
  nc_type base = NC_NAT;
  std::size_t count = 0, size = 0;
  int kind = 0;
  check(nc_inq_user_type(root_, type, nullptr, &size, &base, &count, &kind));
  if (kind == NC_ENUM) return list_members(base, name, offset, members);
  for (std::size_t b = 0; kind == NC_OPAQUE && name.empty() && b < std::min(size, kMaxFields + 1); ++b)
    members.push_back({fmt::format("byte[{}]", b), NumberType::uint8, b});
  for (int m = 0; kind == NC_COMPOUND && std::cmp_less(m, count); ++m) {
    NetcdfName member{};
    std::size_t member_offset = 0;
    std::size_t bytes = 0;
    int rank = 0;
    std::array<int, NC_MAX_VAR_DIMS> shape{};
    check(nc_inq_compound_field(root_, type, m, member.data(), &member_offset, &base, &rank, shape.data()));
    check(nc_inq_type(root_, base, nullptr, &bytes));
    std::size_t elements = 1;
    for (int d = 0; d < rank; ++d) elements *= static_cast<std::size_t>(shape[static_cast<std::size_t>(d)]);
    const std::string stem = name.empty() ? member.data() : name + "." + member.data();
    // One past the limit is enough for the grid to be refused.
    for (std::size_t e = 0; base != NC_CHAR && e < elements && members.size() <= kMaxFields; ++e) {
      const std::string element = rank == 0 ? stem : fmt::format("{}[{}]", stem, e);
      if (!list_members(base, element, offset + member_offset + e * bytes, members)) return false;
    }
  }
  return kind != NC_VLEN;
}

}  // namespace

std::optional<NumberType> number_type(nc_type type) {
  const auto* const found = std::ranges::find(kNetcdfTypes, type);
  if (found == kNetcdfTypes.end()) return std::nullopt;
  return static_cast<NumberType>(found - kNetcdfTypes.begin());
}

std::vector<ListedVariable> list_variables(int root, const std::string& file_name) {
  return VariableLister{root, file_name}.list();
}

}  // namespace gridcache::detail
