// Short forms of the signal calls.
#pragma once

#include <signal.h>

#include "host.h"

static inline sigset_t only(int number) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, number);
  return set;
}

static inline void change_mask(int how, int number) {
  const sigset_t set = only(number);
  CHECK(pthread_sigmask(how, &set, NULL) == 0, "could not change the mask");
}

// Returns the mask as it was.
static inline sigset_t block_all(void) {
  sigset_t all, before;
  sigfillset(&all);
  CHECK(pthread_sigmask(SIG_BLOCK, &all, &before) == 0, "could not block");
  return before;
}

static inline int is_blocked(int number) {
  sigset_t set;
  return pthread_sigmask(SIG_BLOCK, NULL, &set) == 0 && sigismember(&set, number);
}

static inline int is_pending(int number) {
  sigset_t set;
  return sigpending(&set) == 0 && sigismember(&set, number);
}

static inline void set_handler(int number, void (*handler)(int), unsigned flags) {
  const struct sigaction action = {.sa_handler = handler, .sa_flags = (int)flags};
  CHECK(sigaction(number, &action, NULL) == 0, "sigaction: %s", strerror(errno));
}

static inline int has_handler(int number, void (*handler)(int)) {
  struct sigaction action;
  return sigaction(number, NULL, &action) == 0 && action.sa_handler == handler;
}
