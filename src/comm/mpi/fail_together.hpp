#pragma once

#include <fmt/core.h>

#include <functional>
#include <optional>
#include <string>
#include <tuple>

#include "base/fail.hpp"

namespace gridcache::detail {

/// Collective over a `Communicator` or `Group`. Runs `step`, which must not communicate, and waits for all. If it
/// throws anywhere, every rank throws the same `CollectiveError`.
void fail_together(const auto& ranks, const std::function<void()>& step) {
  std::optional<Error> failure;
  try {
    step();
  } catch (const std::exception& caught) {
    failure = std::make_from_tuple<Error>(classify(caught));
  }
  const auto first = static_cast<int>(ranks.min(failure ? ranks.rank() : ranks.size()));
  if (first == ranks.size()) return;
  const std::string mine = failure ? static_cast<char>(failure->kind()) + std::string{failure->what()} : "";
  const std::string theirs = ranks.broadcast(mine, first);
  const bool everywhere = ranks.min(mine == theirs ? 1 : 0) == 1;
  throw CollectiveError{static_cast<ErrorKind>(theirs[0]),
                        (everywhere ? "" : fmt::format("on rank {}: ", first)) + theirs.substr(1)};
}

/// Collective. Throws on all ranks unless they describe their arguments with the same text.
void require_agreement(const auto& ranks, std::string_view subject, const std::string& mine) {
  const std::string first = ranks.broadcast(mine, 0);
  fail_together(ranks, [&] {
    if (mine != first)
      throw Error{ErrorKind::usage,
                  fmt::format("the ranks disagree on {}: {} here, but {} on rank 0", subject, mine, first)};
  });
}

}  // namespace gridcache::detail
