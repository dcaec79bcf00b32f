// A real-time program locks all its memory, under the usual limit of 8 MB.

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "host.h"

enum { kLimit = 8 << 20, kThreads = 24 };

static pthread_barrier_t all_started;

static void* work(void* unused) {
  burn(4);
  pthread_barrier_wait(&all_started);
  return unused;
}

int main(void) {
  if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){kLimit, kLimit}) != 0) skip("this user may not lock 8 MB");
  static char untouched[1 << 16] __attribute__((aligned(1 << 16)));
  CHECK(mlockall(MCL_CURRENT | MCL_FUTURE) == 0, "mlockall: %s", strerror(errno));
  unsigned char resident = 0;
  CHECK(mincore(untouched, 1, &resident) == 0 && (resident & 1), "the program's memory was not brought in");

  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 128 << 10);
  pthread_barrier_init(&all_started, NULL, kThreads);
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; i++)
    CHECK(pthread_create(&threads[i], &attributes, work, NULL) == 0, "thread %d", i);
  for (int i = 0; i < kThreads; i++) pthread_join(threads[i], NULL);
  CHECK(malloc(512 << 10) != NULL, "no room is left under the limit");
  burn(30);
  puts("ok " HOST_NAME);
}
