// A static function between two exported ones. Stripping takes its name and leaves theirs.

#include "spin.h"

FRAME void exported_before(void) { spin(0.05); }

// Three loops, so that the samples fall at addresses far apart.
FRAME static void hidden(void) {
  spin(0.05);
  spin(0.05);
  spin(0.05);
}

FRAME void exported_after(void) { spin(0.05); }

int main(void) {
  exported_before();
  hidden();
  exported_after();
  return 0;
}
