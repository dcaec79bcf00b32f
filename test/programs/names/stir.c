// Nearly all of its time has the stack main;outer;leaf;stir, in which the last two are inlined.

#include <time.h>

static volatile unsigned long state = 1;

static inline void stir(int rounds) {
  for (int i = 0; i < rounds; i++) state = state * 6364136223846793005UL + 1;
}

static inline void leaf(int rounds) {
  if (__builtin_expect(rounds < 0, 0)) state += (unsigned long)clock();
  stir(rounds);
  state++;
}

__attribute__((noinline)) void outer(int rounds) {
  leaf(rounds);
  state++;
}

int main(int count, char** words) {
  while (clock() < CLOCKS_PER_SEC / 10) outer(200000 * count);
  if (count > 1) *(volatile char*)words[count] = 0;
  return 0;
}
