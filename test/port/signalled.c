// signalled SECONDS: computes for that long in main, outer and leaf, and for about as much in handlers that
// interrupt those. The two kinds of handler take turns, since some CPUs give each a frame of its own.

#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

#include "frame.h"

static volatile unsigned g_sink;
static volatile sig_atomic_t g_is_handled = 1;

FRAME unsigned leaf(unsigned value) {
  for (int i = 0; i < 400; i++) {
    value = value * 33 + 7;
    __asm__ volatile("" : "+r"(value));
  }
  return value;
}

FRAME void outer(void) {
  while (!g_is_handled) g_sink = leaf(g_sink);
}

FRAME void in_handler(void) {
  for (const clock_t end = clock() + CLOCKS_PER_SEC / 100; clock() < end;) {
    for (int i = 0; i < 20000; i++) g_sink++;
  }
  g_is_handled = 1;
}

FRAME void plain_handler(int signal) {
  (void)signal;
  in_handler();
}

FRAME void informed_handler(int signal, siginfo_t* information, void* context) {
  (void)signal, (void)information, (void)context;
  in_handler();
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  // On a busy machine the timer comes late, and the time alone would give the handlers too few rounds.
  for (int round = 0; (double)clock() < strtod(argv[1], NULL) * CLOCKS_PER_SEC || round < 48; round++) {
    const struct sigaction plain = {.sa_handler = plain_handler};
    const struct sigaction informed = {.sa_sigaction = informed_handler, .sa_flags = SA_SIGINFO};
    sigaction(SIGVTALRM, round % 2 == 0 ? &plain : &informed, NULL);
    g_is_handled = 0;
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 2000}, NULL);
    outer();
  }
  return 0;
}
