// Usage: queued nap|work SECONDS
// Shares one processor with three busy children. Prints its own CPU seconds, and those in the run queue.

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "spin.h"

static double elapsed(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

FRAME static void rival(void) {
  prctl(PR_SET_NAME, "rival");
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(30);
  for (;;) count_to(1000000);
}

FRAME static void nap(void) { usleep(300); }

FRAME static void work(void) { count_to(2000000); }

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(sched_getcpu(), &set);
  if (sched_setaffinity(0, sizeof set, &set) != 0) return 1;
  for (int i = 0; i < 3; i++) {
    if (fork() == 0) rival();
  }
  // A batch thread that wakes does not take the processor from another.
  if (sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) != 0) return 1;
  void (*const step)(void) = strcmp(argv[1], "nap") == 0 ? nap : work;
  for (const double end = elapsed() + atof(argv[2]); elapsed() < end;) step();

  double cpu = 0;
  double queued = 0;
  FILE* counters = fopen("/proc/self/schedstat", "r");
  if (counters == NULL || fscanf(counters, "%lf %lf", &cpu, &queued) != 2) return 1;
  printf("%f %f\n", cpu / 1e9, queued / 1e9);
  return 0;
}
