// Profiles itself with SIGPROF and setitimer at 100 Hz. It must get about as many ticks as it
// asked for, and none once it has stopped its timer.
#include <signal.h>
#include <sys/time.h>

#include "host.h"

static volatile sig_atomic_t ticks;

static void on_tick(int sig) {
  (void)sig;
  ticks++;
}

int main(void) {
  struct sigaction action = {.sa_handler = on_tick, .sa_flags = SA_RESTART};
  struct itimerval on = {{0, 10000}, {0, 10000}}, off = {{0, 0}, {0, 0}};
  sigaction(SIGPROF, &action, NULL);
  setitimer(ITIMER_PROF, &on, NULL);
  burn(500);
  setitimer(ITIMER_PROF, &off, NULL);
  int counted = ticks;
  burn(200);
  CHECK(counted >= 10 && counted <= 75, "%d ticks where about 50 were due", counted);
  CHECK(ticks == counted, "%d ticks after the timer was stopped", ticks - counted);
  puts("ok own_sigprof");
  return 0;
}
