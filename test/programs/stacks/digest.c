// Run with an offset: the stack pointer of `rounds` lies so far into a page. The second argument lengthens
// it.

#include <stdlib.h>

long rounds(long count, long offset_in_page);

__attribute__((noinline)) long digest(long offset, long times) {
  return rounds(times * 60000000, offset) + 1;
}

int main(int argc, char** argv) { return digest(atol(argv[1]), argc > 2 ? atol(argv[2]) : 1) == 7; }
