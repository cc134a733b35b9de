#include "io/netcdf/netcdf_dataset.hpp"

#include <netcdf.h>
#include <netcdf_filter.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cassert>

#include "base/fail.hpp"
#include "base/number_type.hpp"
#include "base/strided_copy.hpp"
#include "base/text.hpp"
#include "io/netcdf/classic_header.hpp"
#include "io/netcdf/direct_reader.hpp"
#include "io/netcdf/hdf5_file.hpp"
#include "io/netcdf/netcdf_call.hpp"
#include "io/netcdf/variable_list.hpp"
#include "io/netcdf/written_cells.hpp"
#include "numa/background.hpp"
#include "numa/memory_claim.hpp"

namespace gridcache::detail {
namespace {

class NetcdfDataset final : public Dataset {
public:
  explicit NetcdfDataset(const std::filesystem::path& path);

  [[nodiscard]] const std::string& name() const override { return on_disk_.name(); }
  [[nodiscard]] const FileOnDisk* file() const override { return &on_disk_; }
  [[nodiscard]] const std::vector<Variable>& variables() const override { return variables_; }
  [[nodiscard]] std::vector<std::string> attribute_names(const Variable& owner) const override;
  [[nodiscard]] std::string text(const Variable* owner, const char* attribute) const override;
  [[nodiscard]] NumberAttribute numbers(const Variable* owner, const char* attribute) const override;
  [[nodiscard]] std::vector<std::byte> fill_element(const Variable& variable) const override;
  [[nodiscard]] std::optional<long double> default_fill(NumberType type) const override;
  [[nodiscard]] bool has_unwritten_cells(const Variable& variable) const override;
  void read(const Variable& variable, const IndexBox& box, std::byte* elements) const override;
  [[nodiscard]] Chunking chunking(const Variable& variable) const override;
  void expect_reads(const Variable& variable, bool of_whole_chunks) override;
  [[nodiscard]] bool stage(const Variable& variable, const IndexBox& box) const override;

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
  /// What HDF5 tells of a variable, and netCDF does not.
  struct Storage {
    std::string hdf5_path;  ///< empty if HDF5 cannot tell
    /// Set if a dimension other than the slowest is unlimited: the extents that the variable has been written to, or
    /// none if they cannot be told.
    std::optional<std::vector<std::int64_t>> extents;
    bool is_filled = true;  ///< whether a read gives the fill value for cells that were never written
  };
  /// How netCDF and HDF5 know a variable.
  struct Stored {
    int group = 0;
    int id = 0;
    bool has_inner_unlimited = false;
    std::unique_ptr<DirectReader> direct;
    std::size_t filtered_chunk_bytes = 0;
    // Found when they are first needed, under netCDF's lock: a file may have thousands of variables.
    mutable std::optional<Storage> storage;
    mutable std::unique_ptr<WrittenCells> written;
  };

  [[nodiscard]] std::size_t index_of(const Variable& variable) const {
    assert(&variable >= variables_.data() && &variable < variables_.data() + variables_.size());
    return static_cast<std::size_t>(&variable - variables_.data());
  }
  [[nodiscard]] const Stored& stored(const Variable& variable) const { return stored_[index_of(variable)]; }

  [[nodiscard]] const Storage& storage_of(const Variable& variable) const;
  /// Null if HDF5 cannot tell.
  [[nodiscard]] const WrittenCells* written_cells(const Variable& variable) const;
  /// The id of a variable's group, or of the root for null.
  [[nodiscard]] int group_of(const Variable* variable) const {
    return variable != nullptr ? stored(*variable).group : handle_.id;
  }
  void read_classic_directly(const Variable& variable, const ClassicPlace& place);

  [[nodiscard]] bool is_any_written(const Variable& variable, const IndexBox& box) const;

  void check(int status, std::string_view doing = "read its header") const;
  [[nodiscard]] Attribute find(const Variable* owner, const char* attribute) const;
  void read_within_extents(const Variable& variable, const IndexBox& box, std::byte* elements) const;
  void read_box(const Variable& variable, const IndexBox& box, std::byte* elements) const;
  /// Marks `part` of the elements of `box` as never written.
  void blank(const Variable& variable, const IndexBox& part, const IndexBox& box, std::byte* elements) const;
  /// What a cell holds that was never written.
  [[nodiscard]] std::vector<std::byte> blank_element(const Variable& variable) const;

  FileOnDisk on_disk_;
  Handle handle_;
  bool is_hdf5_ = false;
  std::vector<Variable> variables_;
  std::vector<Stored> stored_;  ///< for each variable
};

NetcdfDataset::Handle::~Handle() {
  const std::scoped_lock lock{netcdf_mutex()};
  if (id >= 0) nc_close(id);  // nothing was written, so a failure loses nothing
}

NetcdfDataset::NetcdfDataset(const std::filesystem::path& path) : on_disk_{path} {
  const std::vector<ClassicPlace> places = read_classic_header(path);
  const std::scoped_lock lock{netcdf_mutex()};
  int id = -1;
  // netCDF would take some relative names for URLs.
  const int status = nc_open(absolute(path).c_str(), NC_NOWRITE, &id);
  if (status == NC_EHDFERR && !on_disk_.can_be_locked())
    fail(ErrorKind::file, "{}: HDF5 cannot lock files on this file system; set HDF5_USE_FILE_LOCKING=FALSE",
         on_disk_.name());
  check(status, "open it");
  handle_.id = id;
  on_disk_.require_same_name();
  int format = 0;
  check(nc_inq_format_extended(id, &format, nullptr));
  is_hdf5_ = format == NC_FORMATX_NC_HDF5;
  for (ListedVariable& listed : list_variables(id, on_disk_.name())) {
    stored_.push_back({.group = listed.group, .id = listed.id, .has_inner_unlimited = listed.has_inner_unlimited});
    variables_.push_back(std::move(listed.variable));
  }
  // netCDF would seek in a classic file, and a child of fork shares that offset with its parent.
  for (const Variable& variable : variables_)
    if (!places.empty() && variable.dimensions.size() <= kMaxDimensions)
      read_classic_directly(variable, places.at(static_cast<std::size_t>(stored(variable).id)));
}

void NetcdfDataset::read_classic_directly(const Variable& variable, const ClassicPlace& place) {
  ArrayInFile array{place.offset, strides_of(variable.all_cells().count, variable.element_bytes),
                    variable.element_bytes, std::endian::native == std::endian::little};
  if (place.record_stride > 0) array.strides[variable.dimensions.size() - 1] = place.record_stride;
  stored_[index_of(variable)].direct = array_reader(on_disk_, array);
}

const NetcdfDataset::Storage& NetcdfDataset::storage_of(const Variable& variable) const {
  const Stored& known = stored(variable);
  const std::scoped_lock lock{netcdf_mutex()};
  if (known.storage) return *known.storage;
  if (!is_hdf5_) return known.storage.emplace(Storage{});
  Storage storage;
  int no_fill = 0;
  check(nc_inq_var_fill(known.group, known.id, &no_fill, nullptr));
  storage.is_filled = no_fill == 0;
  const Hdf5File file{on_disk_};
  // A variable has the first name if a dimension has its own, or once had.
  for (const std::string& path : {variable.group_prefix() + "_nc4_non_coord_" + variable.name, variable.path})
    if (storage.hdf5_path.empty() && file.dataset(path).get() >= 0) storage.hdf5_path = path;
  if (known.has_inner_unlimited) storage.extents = extents_of(file.dataset(storage.hdf5_path));
  return known.storage.emplace(std::move(storage));
}

const WrittenCells* NetcdfDataset::written_cells(const Variable& variable) const {
  const std::string& path = storage_of(variable).hdf5_path;
  const std::scoped_lock lock{netcdf_mutex()};
  auto& written = stored(variable).written;
  if (!written && !path.empty())
    written = std::make_unique<WrittenCells>(on_disk_, path, variable, chunking(variable).edges);
  return written.get();
}

bool NetcdfDataset::is_any_written(const Variable& variable, const IndexBox& box) const {
  const WrittenCells* written = written_cells(variable);
  if (written == nullptr) return true;
  std::int64_t cells = box.cells();
  for (const IndexBox& part : written->unwritten_in(box)) cells -= part.cells();
  return cells > 0;
}

bool NetcdfDataset::has_unwritten_cells(const Variable& variable) const {
  const WrittenCells* written = written_cells(variable);
  if (written == nullptr || variable.dimensions.size() > kMaxDimensions) return false;
  return written->any_unwritten_in(variable.all_cells());
}

void NetcdfDataset::check(int status, std::string_view doing) const { check_netcdf(status, name(), doing); }

NetcdfDataset::Attribute NetcdfDataset::find(const Variable* owner, const char* attribute) const {
  Attribute found{group_of(owner), owner != nullptr ? stored(*owner).id : NC_GLOBAL};
  const int status = nc_inq_att(found.group, found.owner, attribute, &found.type, &found.length);
  if (status != NC_ENOTATT) check(status);
  return found;
}

std::vector<std::string> NetcdfDataset::attribute_names(const Variable& owner) const {
  const std::scoped_lock lock{netcdf_mutex()};
  int count = 0;
  check(nc_inq_varnatts(group_of(&owner), stored(owner).id, &count));
  std::vector<std::string> names;
  for (int n = 0; n < count; ++n) {
    NetcdfName name{};
    check(nc_inq_attname(group_of(&owner), stored(owner).id, n, name.data()));
    names.emplace_back(name.data());
  }
  return names;
}

std::string NetcdfDataset::text(const Variable* owner, const char* attribute) const {
  const std::scoped_lock lock{netcdf_mutex()};
  const Attribute found = find(owner, attribute);
  std::string text;
  if (found.type == NC_CHAR) {
    text.resize(found.length);
    check(nc_get_att_text(found.group, found.owner, attribute, text.data()));
  } else if (found.type == NC_STRING) {
    std::vector<char*> strings(found.length);
    check(nc_get_att_string(found.group, found.owner, attribute, strings.data()));
    for (const char* string : strings) text.append(string != nullptr ? string : "").append(" ");
    nc_free_string(strings.size(), strings.data());
  }
  return std::string{trim(text)};
}

NumberAttribute NetcdfDataset::numbers(const Variable* owner, const char* attribute) const {
  const std::scoped_lock lock{netcdf_mutex()};
  const Attribute found = find(owner, attribute);
  NumberAttribute numbers;
  if (const auto type = number_type(found.type)) {
    numbers.type = *type;
    std::vector<std::byte> bytes(found.length * size_of(*type));
    check(nc_get_att(found.group, found.owner, attribute, bytes.data()));
    for (std::size_t i = 0; i < found.length; ++i)
      numbers.values.push_back(load_as<long double>(*type, &bytes[i * size_of(*type)]));
  }
  for (std::string& word : split(text(owner, attribute), ", ")) {
    if (word.ends_with('f') && !word.ends_with("inf")) word.pop_back();  // copied from ncdump, as in "-999.f"
    if (const auto number = parse_number(word)) numbers.values.push_back(*number);
  }
  return numbers;
}

std::vector<std::byte> NetcdfDataset::fill_element(const Variable& variable) const {
  const std::scoped_lock lock{netcdf_mutex()};
  const Attribute found = find(&variable, "_FillValue");
  nc_type type = NC_NAT;
  check(nc_inq_vartype(group_of(&variable), stored(variable).id, &type));
  if (found.type != type || found.length != 1) return {};
  std::vector<std::byte> element(variable.element_bytes);
  check(nc_get_att(group_of(&variable), stored(variable).id, "_FillValue", element.data()));
  return element;
}

std::optional<long double> NetcdfDataset::default_fill(NumberType type) const {
  return kNetcdfFills[static_cast<std::size_t>(type)];
}

void NetcdfDataset::expect_reads(const Variable& variable, bool of_whole_chunks) {
  if (!is_hdf5_) return;
  Stored& known = stored_[index_of(variable)];
  const Chunking chunks = chunking(variable);
  const std::string& path = storage_of(variable).hdf5_path;
  std::size_t chunk_bytes = variable.element_bytes;
  for (const std::int64_t edge : chunks.edges) chunk_bytes *= static_cast<std::size_t>(edge);
  if (chunks.filtered) known.filtered_chunk_bytes = chunk_bytes;

  // Without a cache, HDF5 reads a plain chunk row by row, and inflates a chunk for each piece that is read of it.
  constexpr std::size_t kLargestCachedPlainChunk = 4 << 20, kForCutChunks = 16 << 20;
  const bool inflates_twice = chunks.filtered && !of_whole_chunks;
  std::size_t cache_bytes = inflates_twice ? std::max(chunk_bytes, kForCutChunks) : 0;
  if (!chunks.filtered && chunk_bytes <= kLargestCachedPlainChunk) cache_bytes = chunk_bytes;
  // netCDF 4.9.0 would open the variable again by its own name, which for some is nothing, or a dimension.
  if (!chunks.edges.empty() && path == variable.path) {
    constexpr std::size_t kHashEntries = 521;  // a prime, as HDF5 advises
    const std::scoped_lock lock{netcdf_mutex()};
    check(nc_set_var_chunk_cache(known.group, known.id, cache_bytes, kHashEntries, 0), "size its chunk cache");
  }
  if (!inflates_twice) known.direct = hdf5_reader(on_disk_, path, variable, chunks);
}

bool NetcdfDataset::stage(const Variable& variable, const IndexBox& box) const {
  const auto& direct = stored(variable).direct;
  return direct && direct->stage(box);
}

Chunking NetcdfDataset::chunking(const Variable& variable) const {
  const std::scoped_lock lock{netcdf_mutex()};
  int storage = NC_CONTIGUOUS;
  std::vector<std::size_t> edges(variable.dimensions.size());
  check(nc_inq_var_chunking(group_of(&variable), stored(variable).id, &storage, edges.data()));
  if (storage != NC_CHUNKED) return {};
  std::size_t filters = 0;
  check(nc_inq_var_filter_ids(group_of(&variable), stored(variable).id, &filters, nullptr));
  return {{edges.rbegin(), edges.rend()}, filters > 0};
}

std::vector<std::byte> NetcdfDataset::blank_element(const Variable& variable) const {
  std::vector<std::byte> element = fill_element(variable);
  if (!element.empty()) return element;
  element.resize(variable.element_bytes);
  for (const Member& member : variable.members)
    visit_type(member.type, [&]<class Number>(Number) {
      const auto fill = static_cast<Number>(kNetcdfFills[static_cast<std::size_t>(member.type)]);
      std::memcpy(&element[member.offset_bytes], &fill, sizeof fill);
    });
  return element;
}

void NetcdfDataset::read(const Variable& variable, const IndexBox& box, std::byte* elements) const {
  const Stored& known = stored(variable);
  if (known.direct && known.direct->read(box, elements)) return;
  background::require_caller();
  if (storage_of(variable).is_filled) return read_within_extents(variable, box, elements);
  const WrittenCells* written = written_cells(variable);
  if (written == nullptr) blank(variable, box, box, elements);  // enough for the files that netCDF itself wrote
  read_within_extents(variable, box, elements);
  if (written == nullptr) return;
  for (const IndexBox& part : written->unwritten_in(box)) blank(variable, part, box, elements);
}

void NetcdfDataset::blank(const Variable& variable, const IndexBox& part, const IndexBox& box,
                          std::byte* elements) const {
  const std::size_t bytes = variable.element_bytes;
  const Strided target{box.offset_of(part.first) * static_cast<std::int64_t>(bytes), strides_of(box.count, bytes)};
  StridedCopy{{}, target, part.count, bytes}(blank_element(variable).data(), elements);
}

void NetcdfDataset::read_within_extents(const Variable& variable, const IndexBox& box, std::byte* elements) const {
  const auto& extents = storage_of(variable).extents;
  if (!extents) return read_box(variable, box, elements);
  // netCDF 4.9.0 misplaces the cells of a box that reaches past what was written.
  if (extents->size() != variable.dimensions.size())
    fail(ErrorKind::file, "{}: cannot tell how much of '{}' was written; copy the file with nccopy -u", name(),
         variable.path);
  IndexBox written;
  std::ranges::copy(*extents, written.count.begin());
  const IndexBox part = intersect(box, written);
  if (part == box) return read_box(variable, box, elements);
  const std::size_t bytes = variable.element_bytes;
  blank(variable, box, box, elements);
  if (part.cells() == 0) return;
  std::vector<std::byte> found(static_cast<std::size_t>(part.cells()) * bytes);
  read_box(variable, part, found.data());
  copy_overlap(found.data(), part, elements, box, bytes);
}

void NetcdfDataset::read_box(const Variable& variable, const IndexBox& box, std::byte* elements) const {
  std::array<std::size_t, kMaxDimensions> start{};
  std::array<std::size_t, kMaxDimensions> edges{};
  std::reverse_copy(box.first.begin(), box.first.begin() + variable.dimensions.size(), start.begin());
  std::reverse_copy(box.count.begin(), box.count.begin() + variable.dimensions.size(), edges.begin());
  // HDF5 holds a chunk as it is stored, and before and after each filter.
  const std::size_t needed = 3 * stored(variable).filtered_chunk_bytes;
  const bool is_large = needed > std::size_t{16} << 20 && is_any_written(variable, box);
  const MemoryTurn turn = is_large ? MemoryTurn{needed} : MemoryTurn{};
  if (is_large && !has_room(turn.memory(), needed, Need::vital)) refuse_chunk(name(), needed);
  const std::scoped_lock lock{netcdf_mutex()};
  const int status = nc_get_vara(group_of(&variable), stored(variable).id, start.data(), edges.data(), elements);
  if (status != NC_NOERR) check(status, fmt::format("read '{}'", variable.path));
}

}  // namespace

std::unique_ptr<Dataset> open_netcdf(const std::filesystem::path& path) {
  return std::make_unique<NetcdfDataset>(path);
}

}  // namespace gridcache::detail
