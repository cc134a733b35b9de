#include "grid/storage/block_source.hpp"

#include <vector>

#include "grid/report/live_counters.hpp"

namespace gridcache::detail {
namespace {

class FileSource final : public BlockSource {
public:
  FileSource(std::shared_ptr<const CellReader> reader, const BlockLayout& layout)
      : reader_{std::move(reader)}, layout_{layout}, cell_bytes_{reader_->description().cell_bytes} {}

  [[nodiscard]] FetchCosts costs() const override {
    const double block = cost_of(product(layout_.edges()));
    return {.cell = reader_->description().compressed ? block : cost_of(1), .block = block, .rereads = true};
  }

  void fetch(std::span<const WantedBlock> blocks, Counters& counters) const override {
    for (const WantedBlock& wanted : blocks) {
      read(layout_.box_of(wanted.block), wanted.destination, counters);
      increment(counters.file_loads);
    }
  }

  void fetch(std::span<const WantedCells> groups, std::byte* buffer, Counters& counters) const override {
    std::vector<std::byte> around_cells;
    for (const WantedCells& group : groups) {
      const IndexBox block = layout_.box_of(group.block);
      const auto box_of = [&](const WantedCell& cell) { return IndexBox{.first = block.index_at(cell.offset)}; };
      const double one_by_one = static_cast<double>(group.cells.size()) * cost_of(1);
      IndexBox around = block;
      if (one_by_one < 8 * cost_of(block.cells())) {
        around = box_of(group.cells.front());
        for (const WantedCell& cell : group.cells) around = enclose(around, box_of(cell));
      }
      if (cost_of(around.cells()) < one_by_one) {
        around_cells.resize(static_cast<std::size_t>(around.cells()) * cell_bytes_);
        read(around, around_cells.data(), counters);
        const bool whole = around == block;
        for (const WantedCell& cell : group.cells) {
          const std::int64_t offset = whole ? cell.offset : around.offset_of(box_of(cell).first);
          copy_element(buffer + cell.buffer_index * cell_bytes_, around_cells.data() + offset * cell_bytes_,
                       cell_bytes_);
        }
      } else {
        for (const WantedCell& cell : group.cells)
          read(box_of(cell), buffer + cell.buffer_index * cell_bytes_, counters);
      }
      increment(counters.file_loads);
    }
  }

private:
  [[nodiscard]] double cost_of(std::int64_t cells) const {
    return 4000 + 0.4 * static_cast<double>(cells) * static_cast<double>(cell_bytes_);
  }

  void read(const IndexBox& box, std::byte* cells, Counters& counters) const {
    reader_->read(box, cells);
    increment(counters.file_bytes, static_cast<std::size_t>(box.cells()) * cell_bytes_);
  }

  std::shared_ptr<const CellReader> reader_;
  BlockLayout layout_;
  std::size_t cell_bytes_;
};

class StoreSource final : public BlockSource {
public:
  StoreSource(std::shared_ptr<const Store> store, const BlockLayout& layout)
      : store_{std::move(store)}, layout_{layout} {}

  [[nodiscard]] FetchCosts costs() const override {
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

  void fetch(std::span<const WantedCells> groups, std::byte* buffer, Counters& counters) const override {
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

  [[nodiscard]] FetchCosts costs() const override { return {.block = 1}; }
  void fetch(std::span<const WantedBlock> /*blocks*/, Counters& /*counters*/) const override {
    throw Error{kind_, message_};
  }
  void fetch(std::span<const WantedCells> /*groups*/, std::byte* /*buffer*/, Counters& /*counters*/) const override {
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

std::shared_ptr<const BlockSource> make_file_source(std::shared_ptr<const CellReader> reader,
                                                    const BlockLayout& layout) {
  return std::make_shared<FileSource>(std::move(reader), layout);
}

std::shared_ptr<const BlockSource> make_store_source(std::shared_ptr<const Store> store, const BlockLayout& layout) {
  return std::make_shared<StoreSource>(std::move(store), layout);
}

}  // namespace gridcache::detail
