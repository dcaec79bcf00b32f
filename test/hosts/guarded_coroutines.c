// With all signals blocked, runs coroutines whose stacks lie between guard pages: one in a mapping of its
// own, one carved out of the thread's stack. Whoever reads past a stack's end kills the process.
#include <stdint.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "host.h"
#include "signals.h"

// GUARD is a multiple of every page size.
enum { GUARD = 64 << 10, STACK = 64 << 10, AREA = GUARD + STACK + GUARD };

static int finished;

static void work(void) {
  burn(100);
  finished++;
}

static void protect_guards(char* area, int protection) {
  CHECK(mprotect(area, GUARD, protection) == 0 && mprotect(area + GUARD + STACK, GUARD, protection) == 0,
        "mprotect: %s", strerror(errno));
}

static void run_coroutine_in(char* area) {
  ucontext_t scheduler, coroutine;
  protect_guards(area, PROT_NONE);
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = area + GUARD, .ss_size = STACK};
  coroutine.uc_link = &scheduler;
  makecontext(&coroutine, work, 0);
  swapcontext(&scheduler, &coroutine);
  protect_guards(area, PROT_READ | PROT_WRITE);
}

int main(void) {
  char on_stack[AREA + GUARD];
  block_all();
  run_coroutine_in(mmap(NULL, AREA, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (size_t i = sizeof on_stack; i > 0; i -= 1024) ((volatile char*)on_stack)[i - 1] = 0;
  run_coroutine_in(on_stack + -(uintptr_t)on_stack % GUARD);
  CHECK(finished == 2, "%d of 2 coroutines finished", finished);
  puts("ok guarded_coroutines");
  return 0;
}
