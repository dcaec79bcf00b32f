// Blocks and collects all signals by direct system calls, as runtimes that bypass libc do,
// so no library can filter the mask. No signal may turn up.
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>

#include "host.h"
#include "raw_call.h"

int main(void) {
  uint64_t all = UINT64_MAX;
  struct timespec now = {0, 0};
  CHECK(raw_call(SYS_rt_sigprocmask, SIG_BLOCK, (long)&all, 0, sizeof all) == 0, "could not block");
  for (int i = 0; i < 10; i++) {
    burn(30);
    long sig = raw_call(SYS_rt_sigtimedwait, (long)&all, 0, (long)&now, sizeof all);
    CHECK(sig < 0, "signal %ld turned up", sig);
  }
  puts("ok raw_signal_calls");
  return 0;
}
