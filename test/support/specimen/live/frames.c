// Frames whose unwritten locals hold the remains of earlier calls. Each calls `stop` at its deepest point.

#include <stddef.h>

#define FUNCTION __attribute__((noinline)) static void
// Keeps a variable on the stack, and the call before it from becoming a jump.
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

typedef void (*Stop)(void);

static volatile size_t dynamic_size = 20000;

FUNCTION go_on(void) { KEEP(0); }

FUNCTION litter(int depth);
static void (*volatile litter_pointer)(int) = litter;

FUNCTION litter(int depth) {
  char locals[200];
  if (depth % 2 == 1) litter(depth - 1);
  if (depth % 2 == 0 && depth > 0) litter_pointer(depth - 1);
  KEEP(locals);
}

FUNCTION large(Stop stop) {
  char locals[40000];
  stop();
  KEEP(locals);
}

FUNCTION dynamic(Stop stop) {
  litter(40);
  char* locals = __builtin_alloca(dynamic_size);
  stop();
  KEEP(locals);
}

FUNCTION realigned(Stop stop) {
  _Alignas(64) char aligned[3000];
  char* locals = __builtin_alloca(dynamic_size);
  stop();
  KEEP(aligned);
  KEEP(locals);
}

FUNCTION tail_calls(Stop stop) {
  KEEP(0);
  dynamic(stop);
}

FUNCTION recursive(Stop stop, int depth) {
  char* locals = __builtin_alloca(dynamic_size / 100);
  depth > 0 ? recursive(stop, depth - 1) : stop();
  KEEP(locals);
}

// Leaves a return address whose call does lead to the function that will be stopped in.
FUNCTION visit_from_deeper(void) {
  char locals[9000];
  large(go_on);
  dynamic(go_on);
  KEEP(locals);
}

void VARIANT(int shape, Stop stop) {
  void (*volatile const by_pointer[])(Stop) = {large, dynamic};
  litter(30);
  if (shape < 2) visit_from_deeper();
  switch (shape) {
    case 0: large(stop); break;
    case 1: dynamic(stop); break;
    case 2: realigned(stop); break;
    case 3: tail_calls(stop); break;
    case 4: recursive(stop, (int)(dynamic_size / 4000)); break;
    default: by_pointer[shape - 5](stop);
  }
  KEEP(0);
}
