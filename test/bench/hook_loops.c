// The loops whose cost the hooks must not raise much. Prints the nanoseconds of CPU for one round.
//
// Usage: hook_loops heap|mutex THREADS MILLIONS
//        hook_loops hold GIGABYTES     ends with so much allocated

#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { kSlots = 1024, kDepth = 20, kMaxThreads = 16 };

static long rounds;
static void* volatile sink;

// NOLINTNEXTLINE(misc-no-recursion): the depth is what is wanted.
__attribute__((noinline)) static void churn_at(int depth) {
  if (depth > 0) {
    churn_at(depth - 1);
    __asm__ volatile("");
    return;
  }
  void** slots = calloc(kSlots, sizeof *slots);
  uint64_t state = 1;
  for (long round = 0; round < rounds; round++) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    void** slot = &slots[(state >> 33) % kSlots];
    free(*slot);
    *slot = malloc(16 + (state >> 43) % 496);
  }
  sink = slots;
}

static void* churn(void* unused) {
  churn_at(kDepth);
  return unused;
}

static void* lock_alone(void* unused) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  for (long round = 0; round < rounds; round++) {
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
  }
  return unused;
}

// The blocks are not touched, so they take little memory.
static int hold(long gigabytes) {
  for (long held = 0; held < gigabytes << 30; held += 100000) sink = malloc(100000);
  return 0;
}

int main(int argc, char** argv) {
  if (argc == 3) return hold(strtol(argv[2], NULL, 10));
  if (argc != 4) return 2;
  const long count = strtol(argv[2], NULL, 10);
  rounds = strtol(argv[3], NULL, 10) * 1000000;
  void* (*const loop)(void*) = strcmp(argv[1], "heap") == 0 ? churn : lock_alone;
  // With 0, the process never has a second thread, and the C library takes its short cuts.
  if (count == 0) loop(NULL);
  pthread_t threads[kMaxThreads];
  for (long index = 0; index < count; index++) pthread_create(&threads[index], NULL, loop, NULL);
  for (long index = 0; index < count; index++) pthread_join(threads[index], NULL);
  struct timespec used;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  printf("%f\n",
         ((double)used.tv_sec * 1e9 + (double)used.tv_nsec) / (double)(rounds * (count > 0 ? count : 1)));
  return 0;
}
