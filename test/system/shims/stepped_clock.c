// Preloaded, it sets the system's clock ahead by as many seconds as the file $CLOCK_STEP says.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec* time) {
  static __typeof__(clock_gettime)* next;
  if (next == NULL) next = (__typeof__(next))dlsym(RTLD_NEXT, "clock_gettime");
  const int result = next(clock, time);
  const int file = clock == CLOCK_REALTIME ? open(getenv("CLOCK_STEP"), O_RDONLY | O_CLOEXEC) : -1;
  if (file < 0) return result;
  char text[32] = {0};
  if (read(file, text, sizeof text - 1) > 0) time->tv_sec += strtol(text, NULL, 10);
  close(file);
  return result;
}
