#include "numa/shared_segment.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include <gridcache/error.hpp>

namespace gridcache::detail {

int segment_namespace() try {
  (void)Pages::create_segment(1, 1);
  struct stat status{};
  stat("/proc/self/ns/ipc", &status);  // a kernel without it has one namespace
  return static_cast<int>((status.st_ino + std::uint64_t{1'000'003} * geteuid()) % INT_MAX);
} catch (const Error&) {
  return -1;
}

}  // namespace gridcache::detail
