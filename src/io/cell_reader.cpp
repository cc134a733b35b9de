#include "io/cell_reader.hpp"

#include "base/fail.hpp"
#include "base/text.hpp"

namespace gridcache::detail {

void require_within_limits(const std::string& source, const std::vector<std::int64_t>& lengths, std::size_t fields,
                           std::size_t cell_bytes) {
  if (lengths.empty() || lengths.size() > kMaxDimensions)
    fail(ErrorKind::dimensions, "{}: the grid has {} dimensions; it may have 1 to {}", source, lengths.size(),
         kMaxDimensions);
  if (fields == 0 || fields > kMaxFields || cell_bytes > kMaxCellBytes)
    fail(ErrorKind::file, "{}: a cell may have 1 to {} fields and at most {}", source, kMaxFields,
         format_bytes(kMaxCellBytes));
  auto bytes = static_cast<double>(cell_bytes);
  for (std::size_t d = 0; d < lengths.size(); ++d) {
    if (lengths[d] < 1 || lengths[d] > kMaxAxisLength)
      fail(ErrorKind::file, "{}: coordinate {} has {} cells; it may have 1 to {}", source, d, lengths[d],
           kMaxAxisLength);
    bytes *= static_cast<double>(lengths[d]);
  }
  if (bytes > static_cast<double>(kMaxGridBytes))
    fail(ErrorKind::file, "{}: the grid is larger than the limit of {}", source, format_bytes(kMaxGridBytes));
}

}  // namespace gridcache::detail
