// Work that is measured in CPU time, so that a profile is the same on a loaded machine.

#pragma once

#include <stdio.h>
#include <sys/resource.h>
#include <time.h>

// The function keeps its frame and its name: it is not inlined, cloned or merged with its like.
#if __has_attribute(noipa)
#define FRAME __attribute__((noipa))
#else
#define FRAME __attribute__((noinline, used))
#endif
#define INLINED static inline __attribute__((always_inline))

INLINED double thread_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

INLINED void count_to(int limit) {
  for (int i = 0; i < limit; i++) __asm__ volatile("");
}

// It reads the clock seldom. On a busy machine each reading can end the thread's turn between two ticks, and
// a thread that no tick finds running gets no signal from its CPU timer.
INLINED void spin(double seconds) {
  double now = thread_seconds();
  const double end = now + seconds;
  for (int stride = 200000; now < end;) {
    const double before = now;
    count_to(stride);
    now = thread_seconds();
    const double took = now - before;
    stride = 4 * took > end - now ? 200000 : took < 0.01 && stride < 200000000 ? 2 * stride : stride;
  }
}

INLINED double seconds_of(struct timeval value) { return (double)value.tv_sec + (double)value.tv_usec / 1e6; }

// User and system seconds, with those of the children.
INLINED void print_usage(void) {
  struct rusage own;
  struct rusage children;
  getrusage(RUSAGE_SELF, &own);
  getrusage(RUSAGE_CHILDREN, &children);
  printf("%f %f\n", seconds_of(own.ru_utime) + seconds_of(children.ru_utime),
         seconds_of(own.ru_stime) + seconds_of(children.ru_stime));
}
