// Works only in C11 threads, which the C library starts without calling pthread_create.
// Results and destructors must come through.
#include <stdatomic.h>
#include <threads.h>

#include "host.h"

static tss_t key;
static atomic_int destroyed;

static void destroy(void* value) {
  burn(5);
  destroyed += *(int*)value != 0;
}

static int work(void* argument) {
  const int result = *(int*)argument;
  tss_set(key, argument);
  burn(40);
  if (result % 2 == 0) thrd_exit(result);
  return result;
}

int main(void) {
  int wanted[] = {-1, -2, 3, 4};
  thrd_t threads[4];
  CHECK(tss_create(&key, destroy) == thrd_success, "tss_create failed");
  for (int i = 0; i < 4; i++) CHECK(thrd_create(&threads[i], work, &wanted[i]) == thrd_success, "no thread");
  for (int i = 0; i < 4; i++) {
    int result = 0;
    CHECK(thrd_join(threads[i], &result) == thrd_success && result == wanted[i], "%d came back as %d",
          wanted[i], result);
  }
  CHECK(destroyed == 4, "%d of 4 destructors ran", destroyed);
  puts("ok c11_threads");
  return 0;
}
