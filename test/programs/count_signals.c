// Computes without end, and prints its pid. It counts SIGRTMIN, whose values must count up from 1. At SIGUSR1
// it prints how many came, how many of those were out of order or from another sender than its parent, and
// how many SIGCONT came.

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

static volatile sig_atomic_t g_count, g_wrong, g_continued, g_asked;

static void note(int signal, siginfo_t* info, void* context) {
  (void)context;
  if (signal == SIGUSR1) g_asked = 1;
  if (signal == SIGCONT) g_continued = g_continued + 1;
  if (signal != SIGRTMIN) return;
  g_count = g_count + 1;
  g_wrong = g_wrong +
            (info->si_value.sival_int != g_count || info->si_pid != getppid() || info->si_code != SI_QUEUE);
}

FRAME void compute(void) { count_to(10000); }

int main(void) {
  const struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_SIGINFO};
  sigaction(SIGRTMIN, &action, NULL);
  sigaction(SIGUSR1, &action, NULL);
  sigaction(SIGCONT, &action, NULL);
  const pid_t parent = getppid();
  dprintf(STDOUT_FILENO, "%d\n", getpid());
  while (getppid() == parent) {
    compute();
    if (!g_asked) continue;
    g_asked = 0;
    dprintf(STDOUT_FILENO, "%d %d %d\n", g_count, g_wrong, g_continued);
  }
  return 0;
}
