// Sets every signal back to its default action and unblocks them all, as shells and daemons do
// on start-up, then computes in two threads.
#include <signal.h>

#include "host.h"

static void* work(void* arg) {
  burn(200);
  return arg;
}

int main(void) {
  sigset_t none;
  burn(50);
  for (int sig = 1; sig <= SIGRTMAX; sig++) signal(sig, SIG_DFL);
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  pthread_t thread = start(work, NULL);
  work(NULL);
  pthread_join(thread, NULL);
  for (int sig = 1; sig < 32; sig++) {
    struct sigaction now;
    sigaction(sig, NULL, &now);
    CHECK(now.sa_handler == SIG_DFL, "signal %d has a handler again", sig);
  }
  puts("ok reset_signals");
  return 0;
}
