// For 2.2 s it holds 64 MB, and one thread works a quarter of the time while the first waits.
// Prints its usage and its map of memory.

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "spin.h"

enum { kBytes = 64 << 20, kRounds = 22, kRoundNanos = 100000000 };

FRAME void* steady_work(void* unused) {
  pthread_setname_np(pthread_self(), "quarter");
  struct timespec due;
  clock_gettime(CLOCK_MONOTONIC, &due);
  for (int turn = 0; turn < kRounds; turn++) {
    spin(kRoundNanos / 4e9);
    due.tv_sec += (due.tv_nsec + kRoundNanos) / 1000000000;
    due.tv_nsec = (due.tv_nsec + kRoundNanos) % 1000000000;
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL) != 0) {
    }
  }
  return unused;
}

int main(void) {
  char* memory = malloc(kBytes);
  memset(memory, 1, kBytes);
  __asm__ volatile("" : : "r"(memory) : "memory");
  pthread_t thread;
  pthread_create(&thread, NULL, steady_work, NULL);
  pthread_join(thread, NULL);
  free(memory);

  print_usage();
  FILE* maps = fopen("/proc/self/maps", "r");
  if (maps == NULL) return 1;
  for (int letter = 0; (letter = getc(maps)) != EOF;) putchar(letter);
  return fclose(maps);
}
