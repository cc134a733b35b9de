#pragma once

#include <gridcache/collective.hpp>
#include "grid/open/source_spec.hpp"
#include "io/kept_file.hpp"

namespace gridcache::detail {

/// A source as the ranks see it together. Rank 0 describes it to all; the others open it only if they need its cells,
/// and must then find the same. Calls are collective unless they say otherwise.
class SharedSource {
public:
  SharedSource(const Collective& ranks, const SourceSpec& spec, const Options& options, const LevelUnits& units);

  [[nodiscard]] const GridDescription& description() const { return description_; }
  /// Null until this rank has opened it.
  [[nodiscard]] const std::shared_ptr<const CellReader>& reader() const { return reader_; }

  /// Not collective, so it belongs in a step of `together`.
  void open_here();
  /// The file that this rank has opened, for lookups to read. Not collective either.
  [[nodiscard]] std::shared_ptr<KeptFile> keep_file() const;
  /// Once all ranks that need the file have opened it: throws unless they see the same bytes. Copies of a file are read
  /// whole for that.
  void require_same_file() const;
  /// For a source in memory: this rank's box. Throws unless the ranks' boxes hold each cell once.
  [[nodiscard]] IndexBox held_box() const;

private:
  void require_same(bool same) const;

  const Collective& ranks_;
  const SourceSpec& spec_;
  const Options& options_;
  const LevelUnits& units_;
  std::shared_ptr<const CellReader> reader_;
  std::string fingerprint_;  ///< rank 0's
  GridDescription description_;
};

/// Collective: whether it holds on every rank.
bool on_all_ranks(const Collective& ranks, bool mine);

}  // namespace gridcache::detail
