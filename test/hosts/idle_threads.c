// Parks 1000 threads under the common limit of 1024 descriptors while the main thread works.
// The program must still be able to open 200 files.
#include <fcntl.h>
#include <sys/resource.h>

#include "host.h"

enum { THREADS = 1000 };
static pthread_barrier_t barrier;

static void* idle(void* arg) {
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  return arg;
}

int main(void) {
  static pthread_t threads[THREADS];
  struct rlimit limit = {1024, 1024};
  CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0, "setrlimit: %s", strerror(errno));
  pthread_attr_t attr;
  pthread_attr_init(&attr);
  pthread_attr_setstacksize(&attr, 256 * 1024);
  pthread_barrier_init(&barrier, NULL, THREADS + 1);
  for (int i = 0; i < THREADS; i++)
    CHECK(pthread_create(&threads[i], &attr, idle, NULL) == 0, "thread %d did not start", i);
  pthread_barrier_wait(&barrier);

  burn(400);
  for (int i = 0; i < 200; i++)
    CHECK(open("/dev/null", O_RDONLY) >= 0, "open number %d: %s", i + 1, strerror(errno));

  pthread_barrier_wait(&barrier);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  puts("ok idle_threads");
  return 0;
}
