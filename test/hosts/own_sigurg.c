// Uses SIGURG itself: with a handler, blocked and pending, and through sigwait, signalfd and sigsuspend.
// Each signal that it sends must arrive once, and no other.
#include <sys/signalfd.h>

#include "host.h"
#include "signals.h"

static volatile sig_atomic_t received;

static void on_signal(int number) { received += number == SIGURG; }

static void expect_received(int count) {
  CHECK(received == count, "%d signals arrived instead of %d", received, count);
  received = 0;
}

static void check_handler(void) {
  burn(40);
  raise(SIGURG);
  expect_received(1);
}

static void check_pending(void) {
  change_mask(SIG_BLOCK, SIGURG);
  burn(30);
  CHECK(is_blocked(SIGURG) && !is_pending(SIGURG), "not blocked, or pending unasked");
  raise(SIGURG);
  burn(20);
  CHECK(is_pending(SIGURG), "not pending");
  expect_received(0);
  change_mask(SIG_UNBLOCK, SIGURG);
  expect_received(1);
}

static void* wait_for_value(void* argument) {
  const sigset_t set = only(SIGURG);
  siginfo_t info;
  burn(20);
  CHECK(sigwaitinfo(&set, &info) == SIGURG && info.si_value.sival_int == 42, "sigwaitinfo lost the value");
  return argument;
}

static void check_sigwait(void) {
  const pthread_t waiter = start(wait_for_value, NULL);
  burn(40);
  sigqueue(getpid(), SIGURG, (union sigval){.sival_int = 42});
  pthread_join(waiter, NULL);
  expect_received(0);
}

static void check_signalfd(void) {
  const sigset_t set = only(SIGURG);
  const int file = signalfd(-1, &set, SFD_NONBLOCK);
  struct signalfd_siginfo info;
  burn(20);
  CHECK(read(file, &info, sizeof info) < 0, "signalfd has a signal that nobody sent");
  kill(getpid(), SIGURG);
  CHECK(read(file, &info, sizeof info) == sizeof info && info.ssi_code == SI_USER, "signalfd has nothing");
  close(file);
  expect_received(0);
}

static void check_sigsuspend(void) {
  sigset_t none;
  sigemptyset(&none);
  raise(SIGURG);
  sigsuspend(&none);
  expect_received(1);
  CHECK(is_blocked(SIGURG), "sigsuspend left the signal unblocked");
}

int main(void) {
  CHECK(has_handler(SIGURG, SIG_DFL), "a handler was there from the start");
  set_handler(SIGURG, on_signal, 0);
  check_handler();
  check_pending();
  change_mask(SIG_BLOCK, SIGURG);
  check_sigwait();
  check_signalfd();
  check_sigsuspend();
  puts("ok own_sigurg");
  return 0;
}
