// MPICH turns off its locks first thing in MPI_Finalize, and aborts if the service thread held one just then. So the
// thread ends before that. Each library that a program may link ahead of MPI has these wrappers: the second is what
// profilers and `mpi_f08` call.
#include <dlfcn.h>

#include <gridcache/mpi.hpp>

#ifdef MPICH
namespace {

int stop_and_call_next(const char* name) {
  gridcache::mpi::stop_service_thread();
  void* next = dlsym(RTLD_NEXT, name);
  return next != nullptr ? reinterpret_cast<int (*)()>(next)() : MPI_ERR_INTERN;
}

}  // namespace

extern "C" GRIDCACHE_API int MPI_Finalize() { return stop_and_call_next("MPI_Finalize"); }
extern "C" GRIDCACHE_API int PMPI_Finalize() { return stop_and_call_next("PMPI_Finalize"); }
#endif
