// tenant PAUSE_MS SEED: one of a machine's many processes. It works for 10 ms at a time, in any of 256
// stacks, and sleeps for about PAUSE_MS between.

#include <stdlib.h>
#include <unistd.h>

#include "../programs/spin.h"

enum { kDepth = 8 };

FRAME void left(long path, int depth);
FRAME void right(long path, int depth);

INLINED void step(long path, int depth) {
  if (depth == kDepth) {
    spin(0.01);
  } else {
    (path % 2 == 0 ? left : right)(path / 2, depth + 1);
  }
}

void left(long path, int depth) { step(path, depth); }
void right(long path, int depth) { step(path, depth); }

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const double pause = strtod(argv[1], NULL);
  srand48(strtol(argv[2], NULL, 10));
  for (;;) {
    usleep((useconds_t)(2000 * pause * drand48()));
    step(lrand48(), 0);
  }
}
