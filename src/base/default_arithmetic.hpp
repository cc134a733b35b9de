#pragma once

#include <cfenv>

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace gridcache::detail {

/// While it lives, this thread has no floating-point traps, rounds to nearest and keeps subnormal numbers, whatever the
/// caller has set, as by `-ffpe-trap` or `-Ofast`. Where all is so already, it costs a few cycles.
class DefaultArithmetic {
public:
  DefaultArithmetic() noexcept {
    if (is_changed_) [[unlikely]] {
      std::fegetenv(&callers_);
      std::fesetenv(FE_DFL_ENV);
    }
  }
  DefaultArithmetic(const DefaultArithmetic&) = delete;
  DefaultArithmetic& operator=(const DefaultArithmetic&) = delete;
  ~DefaultArithmetic() {
    if (is_changed_) [[unlikely]]
      std::fesetenv(&callers_);
  }

private:
  static bool may_differ() noexcept {
#ifdef __x86_64__
    return (_mm_getcsr() & ~_MM_EXCEPT_MASK) != _MM_MASK_MASK;
#else
    return true;
#endif
  }

  bool is_changed_ = may_differ();
  std::fenv_t callers_;
};

}  // namespace gridcache::detail
