// Three functions, of which the second does FACTOR times as much in another build.

#include "spin.h"

#ifndef FACTOR
#define FACTOR 1
#endif

FRAME void parse(void) { spin(0.3); }
FRAME void encode(void) { spin(0.25 * FACTOR); }
FRAME void store(void) { spin(0.1); }

int main(void) {
  parse();
  encode();
  store();
  return 0;
}
