// Lowers its descriptor limit to 32, starts 16 threads and needs 20 descriptors for itself.
// It then fills the table, starts one more thread, and exits with no descriptor free.
#include <fcntl.h>
#include <sys/resource.h>

#include "host.h"

enum { THREADS = 16 };
static pthread_barrier_t barrier;

static void* wait_then_work(void* arg) {
  pthread_barrier_wait(&barrier);
  pthread_barrier_wait(&barrier);
  burn(15);
  return arg;
}

static void* work(void* arg) {
  burn(200);
  return arg;
}

int main(void) {
  pthread_t threads[THREADS];
  int opened = 0;
  CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}) == 0, "setrlimit: %s", strerror(errno));
  pthread_barrier_init(&barrier, NULL, THREADS + 1);
  for (int i = 0; i < THREADS; i++) threads[i] = start(wait_then_work, NULL);
  pthread_barrier_wait(&barrier);
  while (open("/dev/null", O_RDONLY) >= 0) opened++;
  CHECK(opened >= 20, "only %d descriptors were free", opened);
  pthread_barrier_wait(&barrier);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  pthread_join(start(work, NULL), NULL);
  puts("ok low_nofile");
  return 0;
}
