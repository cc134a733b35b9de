#pragma once

#include <atomic>
#include <string>
#include <string_view>

#include <gridcache/grid.hpp>

namespace gridcache::compat {

void warn(std::string_view message);

/// Prints the message and ends the job: ASAGI's interface gives a lookup no way to fail.
[[noreturn]] void end_job(std::string_view message);

/// Says on standard error, once for each kind, where a grid's results are not ASAGI's.
class Differences {
public:
  /// Those that the file's header shows.
  static void announce(const Grid& level, std::string_view file, bool converts_members, bool interpolates);
  /// Those that a lookup on any level meets. An error ends the job. Thread-safe.
  void tell(const Event& event);

private:
  std::atomic<unsigned> kinds_told_ = 0;  ///< a bit for each
};

}  // namespace gridcache::compat
