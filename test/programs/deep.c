// deep FRAMES BYTES: works below that many frames of that size.
// Each line of input asks for so many seconds of work, and is answered when they are done.

#include <alloca.h>
#include <stdlib.h>

#include "spin.h"

FRAME void bottom(double seconds) { spin(seconds); }

FRAME void descend(long frames, size_t bytes, double seconds) {
  char* room = alloca(bytes);
  __asm__ volatile("" : : "r"(room) : "memory");
  if (frames > 1) {
    descend(frames - 1, bytes, seconds);
  } else {
    bottom(seconds);
  }
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  for (char line[32]; fgets(line, sizeof line, stdin) != NULL;) {
    descend(strtol(argv[1], NULL, 10), strtoul(argv[2], NULL, 10), strtod(line, NULL));
    puts("done");
    fflush(stdout);
  }
  return 0;
}
