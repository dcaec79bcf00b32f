// wander SECONDS: visits a thousand stacks that can each be checked alone.
// A stack has ten steps, left or right, and then a leaf that says whether the left ones are even or odd.

#include <stdlib.h>

#include "spin.h"

enum { kSteps = 10 };

FRAME void even(void) { count_to(500000); }
FRAME void odd(void) { count_to(500001); }
FRAME void left(unsigned path, int steps, int lefts);
FRAME void right(unsigned path, int steps, int lefts);

INLINED void step(unsigned path, int steps, int lefts) {
  if (steps == kSteps) {
    (lefts % 2 == 0 ? even : odd)();
  } else {
    (path % 2 == 0 ? left : right)(path / 2, steps + 1, lefts);
  }
}

void left(unsigned path, int steps, int lefts) { step(path, steps, lefts + 1); }
void right(unsigned path, int steps, int lefts) { step(path, steps, lefts); }

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const double seconds = strtod(argv[1], NULL);
  for (unsigned path = 0; thread_seconds() < seconds; path += 397) step(path, 0, 0);
  return 0;
}
