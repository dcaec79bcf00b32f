// labyrinth SECONDS: no two of its deep stacks are alike, so a recorder has to keep each. Exits with 7.
// The leaf says whether the left turns above it are even or odd.

#include <stdlib.h>

#include "spin.h"

enum { kTurns = 900, kStatus = 7 };

FRAME void even(void) { count_to(500000); }
FRAME void odd(void) { count_to(500001); }
FRAME void left(int turns, int lefts);
FRAME void right(int turns, int lefts);

INLINED void turn(int turns, int lefts) {
  if (turns == kTurns) {
    (lefts % 2 == 0 ? even : odd)();
  } else {
    (random() % 2 == 0 ? left : right)(turns + 1, lefts);
  }
}

void left(int turns, int lefts) { turn(turns, lefts + 1); }
void right(int turns, int lefts) { turn(turns, lefts); }

int main(int argc, char** argv) {
  if (argc != 2) return 1;
  while (thread_seconds() < strtod(argv[1], NULL)) turn(0, 0);
  return kStatus;
}
