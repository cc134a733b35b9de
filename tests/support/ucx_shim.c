/* For LD_PRELOAD: lets MPICH 4.0, which runs over UCX, play several hosts on a small machine. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <sched.h>
#include <stddef.h>

static unsigned (*progress)(void*);

__attribute__((constructor)) static void find_progress(void) {
  *(void**)&progress = dlsym(RTLD_NEXT, "ucp_worker_progress");
}

/* It never yields, so with more ranks than cores each message would wait for a time slice. */
unsigned ucp_worker_progress(void* worker) {
  const unsigned events = progress(worker);
  if (events == 0) sched_yield();
  return events;
}

/* Over TCP, MPI_Finalize of any program can wait for ever for a rank that has stopped answering to disconnects. */
void* ucp_disconnect_nb(void* endpoint) {
  (void)endpoint;
  return NULL;
}
