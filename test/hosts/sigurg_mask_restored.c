// Has its mask restored by a handler's return and by siglongjmp, neither of which calls sigprocmask.
// SIGURG must be unblocked again afterwards.
#include <setjmp.h>

#include "host.h"
#include "signals.h"

static volatile sig_atomic_t received;

static void count_with_all_blocked(int number) {
  const sigset_t before = block_all();
  received += number == SIGURG;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

int main(void) {
  set_handler(SIGURG, count_with_all_blocked, 0);
  burn(100);
  raise(SIGURG);
  raise(SIGURG);
  CHECK(received == 2, "the signal stayed blocked after its handler");

  sigjmp_buf unblocked;
  if (sigsetjmp(unblocked, 1) == 0) {
    change_mask(SIG_BLOCK, SIGURG);
    siglongjmp(unblocked, 1);
  }
  raise(SIGURG);
  CHECK(received == 3, "the signal stayed blocked after siglongjmp");
  puts("ok sigurg_mask_restored");
  return 0;
}
