#include "grid/open/shared_source.hpp"

#include <cstring>
#include <limits>

#include "base/fail.hpp"
#include "io/file_on_disk.hpp"
#include "model/description_archive.hpp"

namespace gridcache::detail {
namespace {

/// Collective: every rank's item, on all ranks.
template <class Item>
std::vector<Item> from_each_rank(const Collective& ranks, const Item& mine) {
  static_assert(std::is_trivially_copyable_v<Item>);
  const std::string bytes = ranks.concatenate({reinterpret_cast<const char*>(&mine), sizeof mine});
  std::vector<Item> items(bytes.size() / sizeof(Item));
  std::memcpy(items.data(), bytes.data(), bytes.size());
  return items;
}

}  // namespace

bool on_all_ranks(const Collective& ranks, bool mine) {
  std::int64_t holds = mine ? 1 : 0;
  ranks.minimize({&holds, 1});
  return holds == 1;
}

SharedSource::SharedSource(const Collective& ranks, const SourceSpec& spec, const Options& options,
                           const LevelUnits& units)
    : ranks_{ranks}, spec_{spec}, options_{options}, units_{units} {
  ranks.together([&] {
    if (ranks.rank() != 0) return;
    open_here();
    description_ = reader_->description();
    if (ranks.size() > 1) fingerprint_ = reader_->fingerprint();
  });
  if (ranks.size() == 1) return;
  fingerprint_ = ranks.broadcast(fingerprint_);
  description_ = unpack_description(ranks.broadcast(pack_description(description_)));
}

void SharedSource::open_here() {
  if (reader_) return;
  auto opened = view_of(spec_.open(options_), options_, units_);
  require_same(ranks_.rank() == 0 || opened->fingerprint() == fingerprint_);
  reader_ = std::move(opened);
}

std::shared_ptr<KeptFile> SharedSource::keep_file() const {
  const auto reopen = [file = spec_.absolute_file, options = options_, units = units_] {
    return view_of(open_file(file, options), options, units);
  };
  return std::make_shared<KeptFile>(reader_, spec_.absolute_file, reopen);
}

void SharedSource::require_same(bool same) const {
  if (!same)
    fail(ErrorKind::usage, "{}: rank 0 {}", spec_.name,
         spec_.in_memory ? "describes the array differently" : "sees a different file under this name");
}

void SharedSource::require_same_file() const {
  const FileOnDisk* file = reader_ ? reader_->file() : nullptr;
  const std::string identity = file != nullptr ? file->identity() : "", first_identity = ranks_.broadcast(identity);
  if (on_all_ranks(ranks_, file == nullptr || identity == first_identity)) return;

  // The ranks that see one copy share the reading of it.
  const auto copy =
      ranks_.split(static_cast<int>(std::hash<std::string>{}(identity) % std::numeric_limits<int>::max()));
  std::uint64_t own_part = 0, digest = 0;
  ranks_.together([&] {
    if (file != nullptr) own_part = file->digest(copy->rank(), copy->size());
  });
  for (const std::uint64_t part : from_each_rank(*copy, own_part)) digest ^= part;
  const std::string first_digest = ranks_.broadcast(std::to_string(digest));
  ranks_.together([&] { require_same(file == nullptr || std::to_string(digest) == first_digest); });
}

IndexBox SharedSource::held_box() const {
  const IndexBox held = reader_->held_box().value();
  const std::vector<IndexBox> boxes = from_each_rank(ranks_, held);
  ranks_.together([&] {
    std::int64_t cells = 0, overlapping = 0;
    for (const IndexBox& box : boxes) {
      cells += box.cells();
      overlapping += intersect(box, held).cells();
    }
    if (overlapping != held.cells() || cells != product(description_.shape()))
      fail(ErrorKind::usage, "{}: the ranks' boxes must hold each cell of the array once", spec_.name);
  });
  return held;
}

}  // namespace gridcache::detail
