// Blocks all signals where no wrapper sees it, works, and then waits with all signals open. None comes.

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "raw_call.h"
#include "signals.h"

static volatile sig_atomic_t has_rung;

static void ring(int number) { has_rung = number; }

int main(void) {
  burn(20);
  const struct timespec moment = {0, 1000000};
  const int poller = epoll_create1(0);
  struct epoll_event event;
  sigset_t none, all;
  sigemptyset(&none);
  sigfillset(&all);
  set_handler(SIGALRM, ring, 0);
  raw_call(SYS_rt_sigprocmask, SIG_SETMASK, (long)&all, 0, 8);
  burn(15);
  CHECK(ppoll(NULL, 0, &moment, &none) == 0, "ppoll: %s", strerror(errno));
  burn(15);
  CHECK(pselect(0, NULL, NULL, NULL, &moment, &none) == 0, "pselect: %s", strerror(errno));
  burn(15);
  CHECK(epoll_pwait(poller, &event, 1, 1, &none) == 0, "epoll_pwait: %s", strerror(errno));
  burn(15);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 5000}}, NULL);
  sigsuspend(&none);
  CHECK(has_rung, "sigsuspend returned for nothing");
  puts("ok " HOST_NAME);
}
