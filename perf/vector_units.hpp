// The library picks its vector instructions at run time, so the loops that it is set beside do too.
#pragma once

namespace perf {

#ifdef __x86_64__
#define PERF_AVX512 gnu::target("avx512f,avx512dq,avx512vl")

inline bool has_avx512() { return __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"); }

[[PERF_AVX512, gnu::flatten]] auto with_avx512(const auto& loop) { return loop(); }
[[gnu::target("avx2"), gnu::flatten]] auto with_avx2(const auto& loop) { return loop(); }
#endif

/// Calls `loop`, compiled for the widest vectors of this processor.
auto with_widest_vectors(const auto& loop) {
#ifdef __x86_64__
  if (has_avx512()) return with_avx512(loop);
  if (__builtin_cpu_supports("avx2")) return with_avx2(loop);
#endif
  return loop();
}

}  // namespace perf
