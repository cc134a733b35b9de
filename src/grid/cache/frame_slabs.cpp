#include "grid/cache/frame_slabs.hpp"

#include <algorithm>

namespace gridcache::detail {

std::int64_t FrameSlabs::next_slab_frames(std::int64_t most) const {
  // Slabs grow fast, to get huge pages early.
  constexpr std::int64_t kMostFrames = 1 << 14;
  const auto in_largest = static_cast<std::int64_t>((std::size_t{32} << 20) / block_bytes_);
  return std::max<std::int64_t>(std::min({8 * count(), in_largest, kMostFrames, most}), 1);
}

bool FrameSlabs::add_slab(std::int64_t frames, int domain, Need need) {
  auto pages = claim_pages(static_cast<std::size_t>(frames) * block_bytes_, need, domain);
  if (!pages) return false;
  std::vector<Frame*>& unused = unused_[domain];
  unused.reserve(unused.size() + frames);
  all_.reserve(all_.size() + frames);
  Slab& slab = slabs_.emplace_back(Slab{std::move(*pages), std::vector<Frame>(frames)});
  std::size_t used = 0, committed = 0;
  for (Frame& frame : slab.frames) {
    const std::size_t first = std::exchange(used, used + block_bytes_);
    const std::size_t end = std::min((used + kHugePage - 1) / kHugePage * kHugePage, slab.pages.size());
    frame = {slab.pages.data() + first, &slab.pages, {slab.pages.data() + committed, end - committed}, domain};
    committed = end;
    all_.push_back(&frame);
  }
  unused.insert(unused.end(), all_.rbegin(), all_.rbegin() + frames);  // so that they are taken in order
  unused_count_ += frames;
  return true;
}

Frame* FrameSlabs::take_unused(std::optional<int> domain) {
  for (auto& [own_domain, frames] : unused_) {
    if (frames.empty() || domain.value_or(own_domain) != own_domain) continue;
    Frame* frame = frames.back();
    frames.pop_back();
    --unused_count_;
    return frame;
  }
  return nullptr;
}

void FrameSlabs::drop_last_slab() {
  const Slab& slab = slabs_.back();
  const auto is_in_slab = [&](const Frame* frame) { return frame->slab == &slab.pages; };
  unused_count_ -= static_cast<std::int64_t>(std::erase_if(unused_[slab.frames.front().domain], is_in_slab));
  all_.resize(all_.size() - slab.frames.size());
  slabs_.pop_back();
}

}  // namespace gridcache::detail
