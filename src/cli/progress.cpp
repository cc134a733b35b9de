#include "cli/progress.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace gridcache::cli {

Progress::Progress(std::string label, bool wanted)
    : label_{std::move(label)}, visible_{wanted && isatty(STDERR_FILENO) != 0} {}

Progress::~Progress() {
  if (drawn_) std::fputs("\r\033[K", stderr);
}

void Progress::show(double fraction) {
  const double seconds = watch_.seconds();
  if (!visible_ || seconds < next_draw_seconds_) return;
  next_draw_seconds_ = seconds + 0.1;
  drawn_ = true;
  constexpr std::size_t kWidth = 30;
  const double done = std::clamp(fraction, 0.0, 1.0);
  const std::string bar =
      fmt::format("[{:<{}}] {:3.0f}% ", std::string(static_cast<std::size_t>(done * kWidth), '#'), kWidth, 100 * done);
  std::fputs(fmt::format("\r{} {}{:.0f} s\033[K", label_, fraction < 0 ? "" : bar, seconds).c_str(), stderr);
}

}  // namespace gridcache::cli
