#include "comm/endpoint/group.hpp"

#include <algorithm>

#include "base/fail.hpp"

namespace gridcache::detail {

void Group::require_rank(int rank) const {
  if (rank < 0 || rank >= size()) fail(ErrorKind::usage, "there is no rank {} in a group of {}", rank, size());
}

std::shared_ptr<const Group> Group::regroup(std::vector<int> members, int context) const {
  const auto own = std::ranges::find(members, port_->id());
  const int rank = own == members.end() ? -1 : static_cast<int>(own - members.begin());
  port_->next_context = context + 1;
  return std::make_shared<Group>(port_, std::make_shared<std::vector<int>>(std::move(members)), rank, context);
}

void Group::broadcast_bytes(std::span<std::byte> data, int root) const {
  const int place = (rank_ - root + size()) % size();
  const int reach = place == 0 ? static_cast<int>(std::bit_ceil(members_->size())) : place & -place;
  if (place != 0) receive(data, (place - reach + root) % size());
  for (int step = reach / 2; step > 0; step /= 2)
    if (place + step < size()) start_send(data, (place + step + root) % size());
  finish_sends();
}

std::string Group::broadcast(std::string text, int root) const {
  std::array length{text.size()};
  broadcast_bytes(writable_bytes_of(length), root);
  text.resize(length[0]);
  broadcast_bytes(writable_bytes_of(text), root);
  return text;
}

void Group::complete(std::span<std::byte> all, const std::function<std::size_t(int)>& begin_of) const {
  const auto parts = [&](int first, int count) {
    const int end = std::min(first + count, size());
    return all.subspan(begin_of(first), (end == size() ? all.size() : begin_of(end)) - begin_of(first));
  };
  int step = 1;
  for (; step < size() && (rank_ & step) == 0; step *= 2)
    if (rank_ + step < size()) receive(parts(rank_ + step, step), rank_ + step);
  if (rank_ != 0) send(parts(rank_, step), rank_ - step);
  broadcast_bytes(all, 0);
}

std::int64_t Group::min(std::int64_t mine) const {
  return allreduce(mine, [](std::int64_t a, std::int64_t b) { return std::min(a, b); });
}

}  // namespace gridcache::detail
