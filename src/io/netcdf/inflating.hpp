#pragma once

#include <span>

#include "base/index_box.hpp"
#include "io/file_on_disk.hpp"
#include "numa/memory_claim.hpp"

namespace gridcache::detail {

/// Whether the library was built with what `Inflater` needs.
bool can_inflate();

/// Turns deflated chunks into the elements of one box. For one thread. Its calls say whether the chunk was sound.
class Inflater {
public:
  Inflater(const IndexBox& box, std::byte* elements, std::size_t element_bytes, bool is_shuffled)
      : box_{box}, elements_{elements}, element_bytes_{element_bytes}, is_shuffled_{is_shuffled} {}

  /// Gets the buffers that `inflate` needs, unless memory has no room.
  [[nodiscard]] bool prepare(const IndexBox& chunk);
  bool inflate(std::span<const std::byte> deflated, const IndexBox& chunk);
  /// Takes twice as long, but almost no memory.
  bool inflate_in_pieces(const FileOnDisk& file, std::int64_t offset, std::size_t bytes, const IndexBox& chunk);

private:
  [[nodiscard]] bool goes_in_place(const IndexBox& chunk) const;

  IndexBox box_;
  std::byte* elements_;
  std::size_t element_bytes_;
  bool is_shuffled_;
  Scratch scratch_;
};

}  // namespace gridcache::detail
