/* Preloaded, it makes every file system one that has no locks. */
#include <errno.h>

int flock(int descriptor, int operation) {
  (void)descriptor, (void)operation;
  errno = ENOLCK;
  return -1;
}
