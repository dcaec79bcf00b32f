// Computes, then leaves by _exit, so no exit handler or destructor runs, just as in a crash or kill.
// Whatever was recorded must already be safe.

#include "host.h"

int main(void) {
  burn(400);
  CHECK(puts("ok abrupt_exit") >= 0 && fflush(stdout) == 0, "could not write the result");
  _exit(0);
}
