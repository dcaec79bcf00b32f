// As PostgreSQL's latches do: SIGURG stays blocked, and is read through a signalfd.

#include <sys/signalfd.h>

#include "signals.h"

static int count_signals(int descriptor) {
  int count = 0;
  for (struct signalfd_siginfo info; read(descriptor, &info, sizeof info) > 0; count++)
    CHECK(info.ssi_code == SI_USER, "a signal with code %d", info.ssi_code);
  return count;
}

__attribute__((noinline)) static void after_wake_up(void) {
  burn(40);
  __asm__ volatile("");
}

// Threads make the C library set handlers of its own, and it uses one of them to change the user.
static void* change_user(void* unused) {
  burn(10);
  CHECK(setuid(getuid()) == 0, "setuid: %s", strerror(errno));
  return unused;
}

static void wake_up_and_work(int descriptor) {
  kill(getpid(), SIGURG);
  burn(10);
  CHECK(count_signals(descriptor) == 1, "the wake-up was lost");
  after_wake_up();
  CHECK(count_signals(descriptor) == 0, "a wake-up came from nowhere");
}

int main(void) {
  change_mask(SIG_BLOCK, SIGURG);
  const sigset_t set = only(SIGURG);
  const int descriptor = signalfd(-1, &set, SFD_NONBLOCK);
  wake_up_and_work(descriptor);
  const pid_t child = fork();
  if (child == 0) {
    wake_up_and_work(descriptor);
    _exit(0);
  }
  reap(child, "the child");
  pthread_join(start(change_user, NULL), NULL);
  wake_up_and_work(descriptor);
  puts("ok " HOST_NAME);
}
