// chain SECONDS: prints "ready" and its id, and computes for that long in each of two threads, in a known
// chain of calls: outer, middle, inner, leaf. Then it waits for the end of its input.
//
// The calls are so short that many samples fall into prologues and epilogues. `middle` needs a frame pointer,
// and `leaf` has no frame at all.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "frame.h"

static double g_seconds;
static volatile unsigned g_sink;

// CPU time where the system has it, so that a busy machine gives as many samples.
static inline __attribute__((always_inline)) double now(void) { return (double)clock() / CLOCKS_PER_SEC; }

FRAME unsigned leaf(unsigned value) {
  for (int i = 0; i < 40; i++) {
    value = value * 33 + 7;
    __asm__ volatile("" : "+r"(value));
  }
  return value;
}

FRAME unsigned inner(unsigned value) {
  volatile unsigned locals[64];
  locals[value % 64] = value;
  return leaf(value) + leaf(locals[value % 64]) + 1;
}

FRAME unsigned middle(unsigned value, int count) {
  volatile unsigned locals[count];
  for (int i = 0; i < count; i++) locals[i] = value = inner(value);
  return locals[0] + value;
}

FRAME void outer(void) {
  for (unsigned round = 0; round < 2000; round++) g_sink = middle(round, 8 + (int)(round % 8));
}

FRAME void* worker(void* unused) {
  for (const double end = now() + g_seconds; now() < end;) outer();
  return unused;
}

FRAME void waiting(void) {
  while (getchar() != EOF) continue;
}

int main(int argc, char** argv) {
  pthread_t thread;
  if (argc != 2) return 2;
  g_seconds = strtod(argv[1], NULL);
  printf("ready %ld\n", (long)getpid());
  fflush(stdout);
  worker(NULL);
  if (pthread_create(&thread, NULL, worker, NULL) != 0 || pthread_join(thread, NULL) != 0) return 1;
  waiting();
  return 0;
}
