#pragma once

#include <gtest/gtest.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace gridcache::test {

inline int domain_by_kernel(const std::byte* address) {
  (void)*static_cast<const volatile std::byte*>(address);  // maps a page that another rank filled
  int domain = -1;
  EXPECT_EQ(syscall(SYS_move_pages, 0, 1, &address, nullptr, &domain, 0), 0);
  return domain;
}

}  // namespace gridcache::test
