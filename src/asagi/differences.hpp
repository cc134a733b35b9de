#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include "grid/lookup/level.hpp"

namespace gridcache::compat {

void warn(std::string_view message);

/// Prints the message and ends the job: ASAGI's interface gives a lookup no way to fail.
[[noreturn]] void end_job(std::string_view message);

/// Says on standard error, once for each kind, where this level's results are not ASAGI's.
class Differences final : public detail::PointWatcher {
public:
  /// Those that the file's header shows.
  static void announce(const detail::Level& level, bool converts_members);

  void saw(const detail::Level& level, const double* point, bool inside, const std::byte* cell) override;
  void failed(const std::exception& error) override { end_job(error.what()); }

private:
  std::atomic<bool> told_outside_ = false;
  std::atomic<bool> told_shifted_ = false;
  std::atomic<bool> told_missing_ = false;
};

}  // namespace gridcache::compat
