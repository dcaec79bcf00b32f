// Cancels threads that compute, that wait for a signal, and that have not reached a cancellation point.
// Each must end where it allows that, and run its cleanup handler.
#include <stdatomic.h>

#include "host.h"
#include "signals.h"

static atomic_int ready, requested, reached_point, cleanups;

static void clean_up(void* argument) {
  (void)argument;
  cleanups++;
}

static void compute_forever(void) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);  // NOLINT: the danger is the point
  for (;;) ready = 1;
}

static void wait_for_signal(void) {
  const sigset_t set = only(SIGUSR1);
  int number;
  change_mask(SIG_BLOCK, SIGUSR1);
  ready = 1;
  sigwait(&set, &number);
}

static void compute_with_request_pending(void) {
  ready = 1;
  while (!requested) burn(1);
  burn(10);
  reached_point++;
  pthread_testcancel();
}

static void* run(void* activity) {
  pthread_cleanup_push(clean_up, NULL);
  (*(void (**)(void))activity)();
  pthread_cleanup_pop(0);
  return NULL;
}

int main(void) {
  void (*activities[])(void) = {compute_forever, wait_for_signal, compute_with_request_pending};
  for (int round = 0; round < 24; round++) {
    ready = requested = 0;
    const pthread_t thread = start(run, &activities[round % 3]);
    while (!ready) burn(1);
    burn(5);
    pthread_cancel(thread);
    requested = 1;
    void* result;
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED, "a thread was not cancelled");
  }
  CHECK(cleanups == 24, "%d of 24 cleanup handlers ran", cleanups);
  CHECK(reached_point == 8, "a thread was cancelled before its cancellation point");
  puts("ok cancel_threads");
  return 0;
}
