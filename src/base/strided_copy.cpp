#include "base/strided_copy.hpp"

namespace gridcache::detail {
namespace {

/// Two moves of `Width` bytes that may overlap cover any length from `Width` to twice that, without a call or a loop.
template <std::size_t Width>
void copy_both_ends(std::byte* to, const std::byte* from, std::size_t bytes) {
  std::memcpy(to, from, Width);
  std::memcpy(to + bytes - Width, from + bytes - Width, Width);
}

}  // namespace

StridedCopy::StridedCopy(const Strided& from, const Strided& to, const Index& count, std::size_t element_bytes)
    : from_offset_{from.offset}, to_offset_{to.offset}, run_bytes_{product(count) == 0 ? 0 : element_bytes} {
  for (std::size_t d = 0; d < kMaxDimensions; ++d) {
    if (count[d] == 1) continue;
    const auto run = static_cast<std::int64_t>(run_bytes_);
    if (loop_count_ == 0 && from.strides[d] == run && to.strides[d] == run)
      run_bytes_ *= static_cast<std::size_t>(count[d]);
    else
      loops_[loop_count_++] = {count[d], from.strides[d], to.strides[d]};
  }
}

void StridedCopy::operator()(const std::byte* from, std::byte* to) const {
  const auto exactly = [&](auto width) {
    for_each_run(from, to, [](std::byte* target, const std::byte* source, std::size_t) {
      std::memcpy(target, source, decltype(width)::value);
    });
  };
  const auto up_to_twice = [&](auto width) {
    for_each_run(from, to, [](std::byte* target, const std::byte* source, std::size_t bytes) {
      copy_both_ends<decltype(width)::value>(target, source, bytes);
    });
  };
  using std::integral_constant;
  switch (run_bytes_) {
    case 1: return exactly(integral_constant<std::size_t, 1>{});
    case 2: return exactly(integral_constant<std::size_t, 2>{});
    case 4: return exactly(integral_constant<std::size_t, 4>{});
    case 8: return exactly(integral_constant<std::size_t, 8>{});
    case 16: return exactly(integral_constant<std::size_t, 16>{});
    default: break;
  }
  if (run_bytes_ > 8 && run_bytes_ < 16) return up_to_twice(integral_constant<std::size_t, 8>{});
  if (run_bytes_ > 16 && run_bytes_ <= 32) return up_to_twice(integral_constant<std::size_t, 16>{});
  for_each_run(from, to, [](std::byte* target, const std::byte* source, std::size_t bytes) {
    std::memcpy(target, source, bytes);
  });
}

void copy_part(const std::byte* from, const IndexBox& from_box, std::byte* to, const IndexBox& to_box,
               const IndexBox& part, std::size_t element_bytes) {
  const auto place_in = [&](const IndexBox& box) {
    return Strided{box.offset_of(part.first) * static_cast<std::int64_t>(element_bytes),
                   strides_of(box.count, element_bytes)};
  };
  StridedCopy{place_in(from_box), place_in(to_box), part.count, element_bytes}(from, to);
}

}  // namespace gridcache::detail
