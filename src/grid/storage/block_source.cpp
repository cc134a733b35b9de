#include "grid/storage/block_source.hpp"

#include <vector>

#include "grid/report/live_counters.hpp"

namespace gridcache::detail {
namespace {

class FileSource final : public BlockSource {
public:
  FileSource(std::shared_ptr<KeptFile> file, const GridDescription& grid, const BlockLayout& layout)
      : file_{std::move(file)},
        layout_{layout},
        cell_bytes_{grid.cell_bytes},
        variables_{static_cast<double>(grid.variables.size())},
        inflates_{grid.compressed} {}

  /// For a file in the page cache.
  [[nodiscard]] FetchCosts guess_costs() const override {
    const double read = 500 * variables_, cells = static_cast<double>(product(layout_.edges()));
    const double bytes = cells * static_cast<double>(cell_bytes_);
    return {.cell = read,
            .block = inflates_ ? read + bytes : read * cells / static_cast<double>(layout_.edges()[0]) + 0.1 * bytes};
  }
  [[nodiscard]] bool inflates() const override { return inflates_; }

  void fetch(std::span<const WantedBlock> blocks, Counters& counters) const override {
    file_->use([&](const CellReader& reader) {
      for (const WantedBlock& wanted : blocks) {
        read(reader, layout_.box_of(wanted.block), wanted.destination, counters);
        increment(counters.file_loads);
      }
    });
  }

  void fetch(std::span<const WantedCells> groups, std::byte* buffer, const FetchCosts& costs,
             Counters& counters) const override {
    file_->use([&](const CellReader& reader) {
      for (const WantedCells& group : groups) {
        read_cells(reader, group, buffer, costs, counters);
        increment(counters.file_loads);
      }
    });
  }

  [[nodiscard]] bool stage(std::int64_t block) const override {
    bool is_staged = false;
    file_->use([&](const CellReader& reader) { is_staged = reader.stage(layout_.box_of(block)); });
    refusals_ = is_staged ? 0 : refusals_ + 1;
    return is_staged;
  }
  /// A file that only netCDF can read refuses every block; a sparse one, only some.
  [[nodiscard]] bool can_fetch_in_background() const override { return refusals_ < 4; }

private:
  /// One by one, or as the box around them if that is quicker.
  void read_cells(const CellReader& reader, const WantedCells& group, std::byte* buffer, const FetchCosts& costs,
                  Counters& counters) const {
    const IndexBox block = layout_.box_of(group.block);
    const auto box_of = [&](const WantedCell& cell) { return IndexBox{.first = block.index_at(cell.offset)}; };
    const auto target_of = [&](const WantedCell& cell) { return buffer + cell.buffer_index * cell_bytes_; };
    const double one_by_one = static_cast<double>(group.cells.size()) * costs.cell;
    IndexBox around = block;
    if (one_by_one < 8 * costs.block) {
      around = box_of(group.cells.front());
      for (const WantedCell& cell : group.cells.subspan(1)) around = enclose(around, box_of(cell));
    }
    const std::int64_t rows = around.cells() / around.count[0], block_rows = block.cells() / block.count[0];
    const double as_box =
        std::min(static_cast<double>(rows) * costs.cell + 0.1 * static_cast<double>(bytes_of(around)),
                 costs.cell + costs.block * static_cast<double>(rows) / static_cast<double>(block_rows));
    if (one_by_one <= as_box) {
      for (const WantedCell& cell : group.cells) read(reader, box_of(cell), target_of(cell), counters);
      return;
    }
    const auto cells = std::make_unique_for_overwrite<std::byte[]>(bytes_of(around));
    read(reader, around, cells.get(), counters);
    const bool whole = around == block;
    for (const WantedCell& cell : group.cells) {
      const std::int64_t offset = whole ? cell.offset : around.offset_of(box_of(cell).first);
      copy_element(target_of(cell), &cells[offset * cell_bytes_], cell_bytes_);
    }
  }

  [[nodiscard]] std::size_t bytes_of(const IndexBox& box) const {
    return static_cast<std::size_t>(box.cells()) * cell_bytes_;
  }

  void read(const CellReader& reader, const IndexBox& box, std::byte* cells, Counters& counters) const {
    reader.read(box, cells);
    increment(counters.file_bytes, bytes_of(box));
  }

  std::shared_ptr<KeptFile> file_;
  BlockLayout layout_;
  std::size_t cell_bytes_;
  double variables_;
  bool inflates_;
  mutable std::atomic<unsigned> refusals_ = 0;  ///< by `stage`, in a row
};

class StoreSource final : public BlockSource {
public:
  StoreSource(std::shared_ptr<const Store> store, const BlockLayout& layout)
      : store_{std::move(store)}, layout_{layout} {}

  [[nodiscard]] FetchCosts guess_costs() const override {
    return {.cell = 100,
            .block = 0.1 * static_cast<double>(product(layout_.edges())) * static_cast<double>(store_->cell_bytes)};
  }

  void fetch(std::span<const WantedBlock> blocks, Counters& counters) const override {
    for (const WantedBlock& wanted : blocks) {
      const auto bytes = store_->bytes_of({layout_.position_of(wanted.block), layout_.position_of(wanted.block + 1)});
      std::memcpy(wanted.destination, bytes.data(), bytes.size());
      count(bytes.size(), counters);
    }
  }

  void fetch(std::span<const WantedCells> groups, std::byte* buffer, const FetchCosts& /*costs*/,
             Counters& counters) const override {
    for (const WantedCells& group : groups) {
      pick_cells(store_->at(group.block_position), group.cells, buffer, store_->cell_bytes);
      count(group.cells.size() * store_->cell_bytes, counters);
    }
  }

private:
  static void count(std::size_t bytes, Counters& counters) {
    increment(counters.numa_copies);
    increment(counters.copied_bytes, bytes);
  }

  std::shared_ptr<const Store> store_;
  BlockLayout layout_;
};

class RefusingSource final : public BlockSource {
public:
  explicit RefusingSource(const Error& cause) : kind_{cause.kind()}, message_{cause.what()} {}

  [[nodiscard]] FetchCosts guess_costs() const override { return {.cell = 1, .block = 1e9}; }
  void fetch(std::span<const WantedBlock> /*blocks*/, Counters& /*counters*/) const override {
    throw Error{kind_, message_};
  }
  void fetch(std::span<const WantedCells> /*groups*/, std::byte* /*buffer*/, const FetchCosts& /*costs*/,
             Counters& /*counters*/) const override {
    throw Error{kind_, message_};
  }

private:
  ErrorKind kind_;
  std::string message_;
};

}  // namespace

std::shared_ptr<const BlockSource> make_refusing_source(const Error& cause) {
  return std::make_shared<RefusingSource>(cause);
}

std::shared_ptr<const BlockSource> make_file_source(std::shared_ptr<KeptFile> file, const GridDescription& grid,
                                                    const BlockLayout& layout) {
  return std::make_shared<FileSource>(std::move(file), grid, layout);
}

std::shared_ptr<const BlockSource> make_store_source(std::shared_ptr<const Store> store, const BlockLayout& layout) {
  return std::make_shared<StoreSource>(std::move(store), layout);
}

}  // namespace gridcache::detail
