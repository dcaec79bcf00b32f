// The main thread leaves by pthread_exit while a worker carries on. The process must end by itself,
// running its exit handlers, when that last thread returns.
#include <stdlib.h>

#include "host.h"

static pthread_t main_thread;
static int finished;

static void* work(void* arg) {
  CHECK(pthread_join(main_thread, NULL) == 0, "could not join the main thread");
  burn(300);
  finished = 1;
  return arg;
}

static void report(void) {
  CHECK(finished, "the process ended before its worker");
  puts("ok main_pthread_exit");
}

int main(void) {
  atexit(report);
  main_thread = pthread_self();
  burn(100);
  start(work, NULL);
  pthread_exit(NULL);
}
