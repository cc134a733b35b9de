#include "io/netcdf/classic_header.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <vector>

#include "base/fail.hpp"

namespace gridcache::detail {
namespace {

/// Sizes are doubles, so that those of a damaged header cannot overflow. They are exact up to 8 PiB.
using Bytes = double;

Bytes padded(Bytes bytes) { return 4 * std::ceil(bytes / 4); }

class Header {
public:
  Header(std::ifstream& stream, const std::filesystem::path& file, int version)
      : stream_{stream}, file_{file}, version_{version}, file_bytes_{static_cast<Bytes>(file_size(file))} {}

  std::vector<ClassicPlace> places() {
    const Bytes records = count();
    std::vector<Bytes> lengths;
    for (std::uint64_t left = list(); left > 0; --left) {
      skip(count());
      lengths.push_back(count());
    }
    skip_attributes();

    Bytes needed = 0;
    Bytes first_record_end = 0;
    std::vector<Bytes> record_parts;
    std::vector<Variable> variables;
    for (std::uint64_t left = list(); left > 0; --left) {
      const Variable& variable = variables.emplace_back(next_variable(lengths));
      Bytes& end = variable.in_records ? first_record_end : needed;
      end = std::max(end, variable.begin + variable.bytes);
      if (variable.in_records) record_parts.push_back(variable.bytes);
    }
    Bytes record_bytes = 0;
    for (const Bytes part : record_parts) record_bytes += record_parts.size() == 1 ? part : padded(part);
    if (records > 0 && !record_parts.empty())
      needed = std::max(needed, first_record_end + (records - 1) * record_bytes);
    if (file_bytes_ < needed)
      fail(ErrorKind::file, "{}: truncated: it has {:.0f} bytes, but its header describes {:.0f}", file_.string(),
           file_bytes_, needed);
    // Only what is never read can lie past the end: variables with no records, and the step to a record that is not
    // there.
    const auto within_file = [&](Bytes bytes) { return static_cast<std::int64_t>(std::min(bytes, file_bytes_)); };
    std::vector<ClassicPlace> places;
    places.reserve(variables.size());
    for (const Variable& variable : variables)
      places.push_back({within_file(variable.begin), variable.in_records ? within_file(record_bytes) : 0});
    return places;
  }

private:
  struct Variable {
    Bytes begin = 0;
    Bytes bytes = 1;  ///< of all of it, or of one record
    bool in_records = false;
  };

  void require(bool sound) const {
    if (!sound) fail(ErrorKind::file, "{}: its netCDF header is truncated or damaged", file_.string());
  }

  Bytes big_endian(int bytes) {
    std::uint64_t value = 0;
    for (int i = 0; i < bytes; ++i) value = value << 8 | static_cast<std::uint8_t>(stream_.get());
    require(stream_.good());
    return static_cast<Bytes>(value);
  }

  Bytes count() { return big_endian(version_ == 5 ? 8 : 4); }

  /// A count of things that each take room in the file.
  std::uint64_t bounded(Bytes number) {
    require(number <= file_bytes_);
    return static_cast<std::uint64_t>(number);
  }

  void skip(Bytes bytes) { stream_.ignore(static_cast<std::streamsize>(bounded(padded(bytes)))); }

  std::uint64_t list() {
    big_endian(4);  // the tag; the lists come in a fixed order
    return bounded(count());
  }

  Bytes type_bytes() {
    constexpr std::array kBytes{0, 1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8};
    const auto type = static_cast<std::size_t>(big_endian(4));
    require(type > 0 && type < kBytes.size());
    return kBytes[type];
  }

  void skip_attributes() {
    for (std::uint64_t left = list(); left > 0; --left) {
      skip(count());
      const Bytes each = type_bytes();
      skip(each * count());
    }
  }

  Variable next_variable(const std::vector<Bytes>& lengths) {
    Variable variable;
    skip(count());
    for (std::uint64_t left = bounded(count()); left > 0; --left) {
      const std::uint64_t dimension = bounded(count());
      require(dimension < lengths.size());
      variable.in_records |= lengths[dimension] == 0;
      variable.bytes *= std::max(lengths[dimension], 1.0);
    }
    skip_attributes();
    variable.bytes *= type_bytes();
    count();  // the stored size overflows for large variables
    variable.begin = big_endian(version_ == 1 ? 4 : 8);
    return variable;
  }

  std::ifstream& stream_;
  const std::filesystem::path& file_;
  int version_;
  Bytes file_bytes_;
};

}  // namespace

std::vector<ClassicPlace> read_classic_header(const std::filesystem::path& file) {
  std::ifstream stream{file, std::ios::binary};
  std::array<char, 4> magic{};
  stream.read(magic.data(), magic.size());
  if (std::string_view{magic.data(), 3} != "CDF") return {};
  return Header{stream, file, magic[3]}.places();
}

}  // namespace gridcache::detail
