// A handler leaves its alternate stack by longjmp, and the program unblocks the handler's signal. Nothing
// else may stay blocked: a change of user waits for every thread to take a signal of the C library's.

#include <setjmp.h>

#include "small_altstack.h"

static sigjmp_buf recovery;

static void recover(int number) { siglongjmp(recovery, number); }

static void* change_user(void* unused) {
  CHECK(setuid(getuid()) == 0, "setuid: %s", strerror(errno));
  return unused;
}

static void fail_and_recover(void) {
  if (sigsetjmp(recovery, 0) == 0) raise(SIGUSR1);
  change_mask(SIG_UNBLOCK, SIGUSR1);
  CHECK(!is_blocked(SIGURG), "SIGURG is blocked");
  pthread_join(start(change_user, NULL), NULL);
  burn(30);
}

int main(void) {
  alarm(30);
  set_guarded_altstack(1 << 16);
  set_handler(SIGUSR1, recover, SA_ONSTACK);
  fail_and_recover();
  set_handler(SIGURG, SIG_IGN, 0);
  fail_and_recover();
  puts("ok " HOST_NAME);
}
