#include "numa/openmp_places.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>

namespace gridcache::detail::numa {
namespace {

enum Binding { kUnbound, kTrue, kPrimary, kClose, kSpread };  // omp_proc_bind_t

/// The library links no runtime of its own, since two in a program fight over the cores.
template <class Function>
Function* in_program(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

}  // namespace

OpenMpCpus openmp_cpus() {
  // Asking would start a runtime that the program may never use.
  if (std::ranges::none_of(
          std::initializer_list<const char*>{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"},
          std::getenv))
    return {};
  auto* const count_places = in_program<int()>("omp_get_num_places");
  if (count_places == nullptr) return {};
  const int places = count_places(), binding = in_program<int()>("omp_get_proc_bind")();
  if (binding == kUnbound) return {};
  const int threads = binding == kPrimary ? 1 : std::min(in_program<int()>("omp_get_max_threads")(), places);
  const bool is_llvm_or_intel = in_program<void()>("__kmpc_fork_call") != nullptr;
  const bool spreads = binding == kSpread || (binding == kTrue && is_llvm_or_intel);

  const auto add = [](int place, std::vector<int>& cpus) {
    const std::size_t before = cpus.size();
    cpus.resize(before + static_cast<std::size_t>(in_program<int(int)>("omp_get_place_num_procs")(place)));
    in_program<void(int, int*)>("omp_get_place_proc_ids")(place, cpus.data() + before);
  };
  OpenMpCpus cpus;
  for (int place = 0; place < places; ++place) add(place, cpus.of_all_places);
  for (int thread = 0; thread < threads; ++thread)
    add(spreads ? (thread * places + threads - 1) / threads : thread, cpus.of_next_team);
  return cpus;
}

}  // namespace gridcache::detail::numa
