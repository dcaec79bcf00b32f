// Queries, sets, replaces and disables its alternate stack, in two threads.
// It must read back what it set, and a stack that it has given up must stay untouched.
#include <stdint.h>
#include <sys/mman.h>

#include "host.h"
#include "signals.h"

enum { STACK_SIZE = 64 << 10 };

static _Thread_local volatile uintptr_t handler_frame;

static void on_signal(int number) {
  (void)number;
  handler_frame = (uintptr_t)__builtin_frame_address(0);
}

static void expect_none(void) {
  stack_t now;
  burn(20);
  CHECK(sigaltstack(NULL, &now) == 0 && now.ss_flags == SS_DISABLE, "a stack that it never set is in use");
}

static void* replace_stack(const void* previous) {
  void* memory = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const stack_t wanted = {.ss_sp = memory, .ss_size = STACK_SIZE};
  stack_t old;
  CHECK(sigaltstack(&wanted, &old) == 0, "sigaltstack: %s", strerror(errno));
  CHECK(old.ss_sp == previous, "the previous stack is not the one that it set");
  burn(20);
  raise(SIGUSR1);
  CHECK(handler_frame - (uintptr_t)memory < STACK_SIZE, "the handler ran on another stack");
  return memory;
}

static void* work(void* argument) {
  expect_none();
  const stack_t too_small = {.ss_sp = &argument, .ss_size = 1};
  CHECK(sigaltstack(&too_small, NULL) != 0 && errno == ENOMEM, "a one-byte stack was accepted");
  void* first = replace_stack(NULL);
  void* second = replace_stack(first);
  mprotect(first, STACK_SIZE, PROT_NONE);
  burn(20);
  const stack_t none = {.ss_flags = SS_DISABLE};
  CHECK(sigaltstack(&none, NULL) == 0, "could not disable: %s", strerror(errno));
  mprotect(second, STACK_SIZE, PROT_NONE);
  expect_none();
  return argument;
}

int main(void) {
  set_handler(SIGUSR1, on_signal, SA_ONSTACK);
  const pthread_t other = start(work, NULL);
  work(NULL);
  pthread_join(other, NULL);
  puts("ok own_altstack");
  return 0;
}
