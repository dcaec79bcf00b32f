// Spends its time in the vDSO.

#include "spin.h"

FRAME void read_clock(void) {
  struct timespec now;
  for (int i = 0; i < 10000; i++) clock_gettime(CLOCK_MONOTONIC, &now);
}

int main(void) {
  while (thread_seconds() < 0.2) read_clock();
  return 0;
}
