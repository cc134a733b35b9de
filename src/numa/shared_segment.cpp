#include "numa/shared_segment.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <random>

#include "base/fail.hpp"
#include "base/text.hpp"

namespace gridcache::detail {

std::string SharedObject::unique_name() { return fmt::format("/gridcache-{}-{:x}", getpid(), std::random_device{}()); }

void SharedObject::open(const std::string& name, bool creates) {
  object_ = Descriptor{shm_open(name.c_str(), O_RDWR | (creates ? O_CREAT | O_EXCL : 0), 0600)};
  if (!object_) error_ = errno;
}

void SharedObject::unlink_and_size(const std::string& name, std::size_t bytes) {
  if (object_ && (shm_unlink(name.c_str()) != 0 || ftruncate(object_.get(), static_cast<off_t>(bytes)) != 0))
    error_ = errno;
}

Pages SharedObject::map(std::size_t bytes) && {
  if (error_ != 0)
    fail(ErrorKind::memory, "cannot share {} through /dev/shm: {}", format_bytes(bytes), system_message(error_));
  return Pages{bytes, std::move(object_)};
}

}  // namespace gridcache::detail
