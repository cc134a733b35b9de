#include "comm/shared_segment.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <random>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace gridcache::detail {

Pages allocate_shared(const Communicator& job, const Communicator& node, std::size_t bytes) {
  Descriptor object;
  int code = 0;
  const bool shares = node.size() > 1 && bytes > 0;
  if (shares) {
    const bool creates = node.rank() == 0;
    const std::string name = node.broadcast(fmt::format("/gridcache-{}-{:x}", getpid(), std::random_device{}()), 0);
    const auto open = [&](int flags) {
      object = Descriptor{shm_open(name.c_str(), O_RDWR | flags, 0600)};
      if (!object) code = errno;
    };
    node.barrier();  // all are here, so the name exists only for a moment
    if (creates) open(O_CREAT | O_EXCL);
    node.barrier();
    if (!creates) open(0);
    node.barrier();
    if (creates && object) shm_unlink(name.c_str());
    if (creates && object && ftruncate(object.get(), static_cast<off_t>(bytes)) != 0) code = errno;
  }
  Pages pages;
  job.together([&] {
    if (code != 0)
      fail(ErrorKind::memory, "cannot share {} through /dev/shm: {}", format_bytes(bytes), system_message(code));
    pages = Pages{bytes, std::move(object)};
  });
  return pages;
}

}  // namespace gridcache::detail
