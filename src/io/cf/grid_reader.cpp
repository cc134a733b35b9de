#include "io/cf/grid_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/strided_copy.hpp"
#include "io/cf/axes.hpp"
#include "io/cf/fields.hpp"
#include "io/cf/variable_choice.hpp"
#include "io/file_on_disk.hpp"

namespace gridcache::detail {
namespace {

/// A cell is the elements of the chosen variables, one after another.
class GridReader final : public CellReader {
public:
  GridReader(std::unique_ptr<Dataset> dataset, const Options& options) : dataset_{std::move(dataset)} {
    description_.source = dataset_->name();
    for (const Choice& choice : choose_variables(*dataset_, options.variables)) add_fields(choice, options);

    const Variable& first = *variables_.front();
    std::vector<std::int64_t> lengths(first.dimensions.size());
    std::ranges::transform(first.dimensions, lengths.begin(), &Dimension::length);
    require_within_limits(dataset_->name(), lengths, description_.fields.size(), description_.cell_bytes);
    read_axes(*dataset_, variables_, options, description_);
    flat_ = description_.axes.size() != lengths.size();

    for (const Variable* variable : variables_) {
      const Chunking chunking = dataset_->chunking(*variable);
      if (!flat_) dataset_->expect_whole_chunks(*variable);
      if (flat_ || description_.compressed || chunking.edges.empty()) continue;
      description_.compressed = chunking.filtered;
      for (std::size_t d = 0; d < lengths.size(); ++d) description_.chunk[d] = std::min(chunking.edges[d], lengths[d]);
      leading_chunk_ = chunking.edges;
    }
  }

  [[nodiscard]] const GridDescription& description() const override { return description_; }

  [[nodiscard]] std::string fingerprint() const override {
    std::string text = fmt::format("{} {}", file() != nullptr ? file()->bytes() : 0, description_.cell_bytes);
    for (const Axis& axis : description_.axes) text += fmt::format(" {} {} {}", axis.size, axis.lower, axis.upper);
    return text;
  }

  [[nodiscard]] const FileOnDisk* file() const override { return dataset_->file(); }

  void read(const IndexBox& box, std::byte* cells) const override {
    if (variables_.size() == 1) return read_variable(*variables_.front(), box, cells);
    const Index count = run_of(0, box.cells()).count;
    std::vector<std::byte> elements;
    for (const Variable* variable : variables_) {
      const std::size_t bytes = variable->element_bytes;
      elements.resize(static_cast<std::size_t>(box.cells()) * bytes);
      read_variable(*variable, box, elements.data());
      StridedCopy{{0, strides_of(count, bytes)}, {0, strides_of(count, description_.cell_bytes)}, count, bytes}(
          elements.data(), cells);
      cells += bytes;
    }
  }

  void keep_chunks(std::size_t bytes) const override {
    for (const Variable* variable : variables_) {
      const Chunking chunking = dataset_->chunking(*variable);
      if (chunking.edges.empty()) continue;
      std::size_t chunk_bytes = variable->element_bytes;
      for (const std::int64_t edge : chunking.edges) chunk_bytes *= static_cast<std::size_t>(edge);
      const bool aligned = chunking.edges == leading_chunk_;
      if (bytes == 0 && !aligned) continue;  // the default serves a variable that is chunked its own way
      // Uncached, HDF5 reads a plain chunk row by row; and a cache that is too small for one chunk is no cache.
      const bool uncached = bytes == 0 && chunking.filtered;
      dataset_->set_chunk_cache(*variable, uncached ? 0 : std::max(bytes / variables_.size(), chunk_bytes));
    }
  }

private:
  void add_fields(const Choice& choice, const Options& options) {
    std::size_t offset = 0;
    auto known = variables_.begin();
    for (; known != variables_.end() && *known != choice.variable; ++known) offset += (*known)->element_bytes;
    if (known == variables_.end()) {
      variables_.push_back(choice.variable);
      description_.variables.push_back(choice.variable->path);
      description_.cell_bytes += choice.variable->element_bytes;
    }
    for (Field& field : describe_fields(*dataset_, *choice.variable, options)) {
      field.offset_bytes += offset;
      if (choice.covers(field.name)) description_.fields.push_back(std::move(field));
    }
  }

  void read_variable(const Variable& variable, const IndexBox& box, std::byte* elements) const {
    if (!flat_) return dataset_->read(variable, box, elements);
    const std::int64_t width = description_.axes[0].size;
    const std::int64_t run = box.count[0] == width ? box.cells() : box.count[0];
    for (std::int64_t row = 0; row * run < box.cells(); ++row)
      dataset_->read(variable, run_of((box.first[1] + row) * width + box.first[0], run),
                     elements + row * run * variable.element_bytes);
  }

  std::unique_ptr<Dataset> dataset_;
  std::vector<const Variable*> variables_;
  std::vector<std::int64_t> leading_chunk_;  ///< of the variable that `description_.chunk` follows
  bool flat_ = false;                        ///< GMT's old layout
  GridDescription description_;
};

}  // namespace

std::shared_ptr<const CellReader> read_grid(std::unique_ptr<Dataset> dataset, const Options& options) {
  return std::make_shared<GridReader>(std::move(dataset), options);
}

}  // namespace gridcache::detail
