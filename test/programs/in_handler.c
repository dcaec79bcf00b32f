// in_handler [alternate]: works in a signal handler, on the thread's stack or on an alternate one.

#include <signal.h>

#include "spin.h"

FRAME void handler(int number) {
  (void)number;
  spin(0.15);
}

FRAME void interrupted(void) { raise(SIGUSR1); }

int main(int argc, char** argv) {
  (void)argv;
  static char room[1 << 17];
  const stack_t alternate = {.ss_sp = room, .ss_size = sizeof room};
  if (argc > 1 && sigaltstack(&alternate, NULL) != 0) return 1;
  const struct sigaction action = {.sa_handler = handler, .sa_flags = argc > 1 ? SA_ONSTACK : 0};
  sigaction(SIGUSR1, &action, NULL);
  interrupted();
  return 0;
}
