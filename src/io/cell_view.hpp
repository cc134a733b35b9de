#pragma once

#include <memory>

#include "io/cell_reader.hpp"

namespace gridcache::detail {

using SharedReader = std::shared_ptr<const CellReader>;

/// Another reader's cells under a description of its own. A subclass may change the cells too.
class CellView : public CellReader {
public:
  CellView(SharedReader inner, GridDescription description)
      : inner_{std::move(inner)}, description_{std::move(description)} {}

  [[nodiscard]] const GridDescription& description() const final { return description_; }
  [[nodiscard]] std::string fingerprint() const final { return inner_->fingerprint(); }
  [[nodiscard]] const FileOnDisk* file() const final { return inner_->file(); }
  [[nodiscard]] std::optional<IndexBox> held_box() const final { return inner_->held_box(); }
  void read(const IndexBox& box, std::byte* cells) const override { inner_->read(box, cells); }
  [[nodiscard]] bool stage(const IndexBox& box) const override { return inner_->stage(box); }

protected:
  SharedReader inner_;
  GridDescription description_;
};

}  // namespace gridcache::detail
