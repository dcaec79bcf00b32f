// Blocks all signals through a context's mask, which does not go through sigprocmask, and computes there.
// No signal may become pending.
#include <ucontext.h>

#include "host.h"
#include "signals.h"

static void work(void) {
  burn(60);
  for (int number = 1; number < NSIG; number++) CHECK(!is_pending(number), "signal %d is pending", number);
}

int main(void) {
  static char stack[256 << 10];
  ucontext_t scheduler, coroutine;
  burn(60);
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  coroutine.uc_link = &scheduler;
  sigfillset(&coroutine.uc_sigmask);
  makecontext(&coroutine, work, 0);
  swapcontext(&scheduler, &coroutine);
  CHECK(!is_blocked(SIGURG), "the coroutine's mask outlived it");
  puts("ok masked_context");
  return 0;
}
