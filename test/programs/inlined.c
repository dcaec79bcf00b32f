// The tests find each line by its comment.

#include "spin.h"

INLINED void inner(void) {
  spin(0.1);  // line of inner
}

INLINED void middle(void) {
  inner();  // line of middle
}

FRAME static void outer(void) {
  middle();  // line of outer
}

int main(void) {
  outer();  // line of main
  return 0;
}
