// Makes children by clone, as container runtimes do, so no fork handler runs; one shares the memory.
// A child must read back the signal state that it sets, and the parent's must not change.
#include <sched.h>

#include "host.h"
#include "signals.h"

static int be_child(void* argument) {
  (void)argument;
  set_handler(SIGSEGV, SIG_IGN, 0);
  change_mask(SIG_BLOCK, SIGURG);
  burn(40);
  if (!is_blocked(SIGURG)) return 2;
  return has_handler(SIGSEGV, SIG_IGN) ? 0 : 3;
}

static void run_child(int flags, const char* what) {
  static _Alignas(16) char stack[256 << 10];
  reap(clone(be_child, stack + sizeof stack, flags | SIGCHLD, NULL), what);
  burn(40);
  CHECK(has_handler(SIGSEGV, SIG_DFL) && !is_blocked(SIGURG), "%s changed its parent's signals", what);
}

int main(void) {
  run_child(0, "the child with a copy of the memory");
  run_child(CLONE_VM | CLONE_VFORK, "the child that shares the memory");
  puts("ok raw_clone");
  return 0;
}
