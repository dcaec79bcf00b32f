// Usage: migrate threads|processes LEAD_IN_SECONDS FIRST_CPU SECOND_CPU
// After the lead-in, short-lived workers run in turn. Each function gets the same CPU time, 0.36 s.

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static int processors[2];

static void move_to(int processor) {
  cpu_set_t set;
  CPU_ZERO(&set);
  CPU_SET(processor, &set);
  if (sched_setaffinity(0, sizeof set, &set) != 0) exit(1);
}

INLINED void work_until(double seconds) {
  while (thread_seconds() < seconds) count_to(100000);
}

FRAME static void* stays(void* unused) {
  work_until(0.018);
  return unused;
}

FRAME static void* migrates(void* unused) {
  for (int step = 1; step <= 6; step++) {
    move_to(processors[step % 2]);
    work_until(0.003 * step);
  }
  return unused;
}

FRAME static void* brief(void* unused) {
  work_until(0.0045);
  return unused;
}

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  processors[0] = atoi(argv[3]);
  processors[1] = atoi(argv[4]);
  move_to(processors[0]);
  spin(atof(argv[2]));
  void* (*const turns[])(void*) = {stays, brief, brief, migrates, brief, brief};
  for (int turn = 0; turn < 120; turn++) {
    if (strcmp(argv[1], "threads") == 0) {
      pthread_t thread;
      if (pthread_create(&thread, NULL, turns[turn % 6], NULL) != 0) return 1;
      pthread_join(thread, NULL);
    } else if (fork() == 0) {
      turns[turn % 6](NULL);
      _exit(0);
    } else {
      wait(NULL);
    }
  }
  return 0;
}
