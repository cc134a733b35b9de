#include "io/cf/grid_reader.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/strided_copy.hpp"
#include "io/cf/axes.hpp"
#include "io/cf/fields.hpp"
#include "io/cf/variable_choice.hpp"
#include "io/file_on_disk.hpp"
#include "numa/memory_claim.hpp"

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

    adopt_chunks();
    if (const FileOnDisk* on_disk = dataset_->file()) on_disk->require_unchanged();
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
    Scratch scratch;
    for (const Variable* variable : variables_) {
      const std::size_t bytes = variable->element_bytes;
      std::byte* elements = scratch.of(static_cast<std::size_t>(box.cells()) * bytes, description_.source);
      read_variable(*variable, box, elements);
      StridedCopy{{0, strides_of(count, bytes)}, {0, strides_of(count, description_.cell_bytes)}, count, bytes}(
          elements, cells);
      cells += bytes;
    }
  }

  [[nodiscard]] bool stage(const IndexBox& box) const override {
    return !flat_ &&
           std::ranges::all_of(variables_, [&](const Variable* variable) { return dataset_->stage(*variable, box); });
  }

private:
  /// The grid's chunks are those of its first compressed variable, or else of the last that has any.
  void adopt_chunks() {
    std::vector<Chunking> chunkings;
    Chunking leading;
    for (const Variable* variable : variables_) {
      const Chunking& chunking = chunkings.emplace_back(dataset_->chunking(*variable));
      if (!flat_ && !leading.filtered && !chunking.edges.empty()) leading = chunking;
    }
    description_.compressed = leading.filtered;
    for (std::size_t d = 0; d < leading.edges.size(); ++d)
      description_.chunk[d] = std::min(leading.edges[d], description_.axes[d].size);
    for (std::size_t n = 0; n < variables_.size(); ++n) {
      bool tiles_leading = !flat_;
      for (std::size_t d = 0; tiles_leading && d < chunkings[n].edges.size(); ++d)
        tiles_leading =
            description_.chunk[d] % chunkings[n].edges[d] == 0 || description_.chunk[d] == description_.axes[d].size;
      dataset_->expect_reads(*variables_[n], tiles_leading);
    }
  }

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
  bool flat_ = false;  ///< GMT's old layout
  GridDescription description_;
};

}  // namespace

std::shared_ptr<const CellReader> read_grid(std::unique_ptr<Dataset> dataset, const Options& options) {
  return std::make_shared<GridReader>(std::move(dataset), options);
}

}  // namespace gridcache::detail
