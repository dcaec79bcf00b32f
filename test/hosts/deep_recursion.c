// Computes at the bottom of a call chain 10,000 frames deep. The amount of work is fixed,
// so a stack walk that takes longer than the sampling interval shows up as a hang.

#include "host.h"

enum { DEPTH = 10000 };

static __attribute__((noinline)) long descend(int depth) {
  volatile int kept[16];
  kept[0] = depth;
  if (depth == 0) {
    for (volatile int i = 0; i < 5000000; i++) {
    }
    return 0;
  }
  long below = descend(depth - 1);
  return below + kept[0];
}

int main(void) {
  for (int i = 0; i < 100; i++) CHECK(descend(DEPTH) == DEPTH * (DEPTH + 1L) / 2, "a frame was overwritten");
  puts("ok deep_recursion");
  return 0;
}
