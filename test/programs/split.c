// split SECONDS: spends 60%, 30% and 10% of its CPU time in three functions, the second in system calls.

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "spin.h"

FRAME void sixty(double seconds) { spin(seconds); }

FRAME void thirty(double seconds) {
  static char buffer[1 << 20];
  const int zero = open("/dev/zero", O_RDONLY);
  const double end = thread_seconds() + seconds;
  while (thread_seconds() < end) {
    if (read(zero, buffer, sizeof buffer) != sizeof buffer) abort();
  }
  close(zero);
}

FRAME void ten(double seconds) { spin(seconds); }

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const double seconds = strtod(argv[1], NULL);
  sixty(0.6 * seconds);
  thirty(0.3 * seconds);
  ten(0.1 * seconds);
  print_usage();
  return 0;
}
