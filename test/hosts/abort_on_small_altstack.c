// As Rust does on a stack overflow: a fault handler aborts on an alternate stack that holds one signal frame.
// With an argument, the process itself ends in that way.

#include <stdlib.h>
#include <sys/resource.h>

#include "small_altstack.h"

static void by_abort(int number) {
  (void)number;
  abort();
}

static void by_raise(int number) {
  (void)number;
  raise(SIGABRT);
}

static int* volatile nowhere;

__attribute__((noinline)) static void crashing_function(void) { *nowhere = 1; }

static void crash(void (*handler)(int), size_t room) {
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
  set_guarded_altstack(signal_frame_size() + room);
  set_handler(SIGSEGV, handler, SA_ONSTACK);
  crashing_function();
  _exit(0);
}

int main(int argc, char** argv) {
  (void)argv;
  if (argc > 1) crash(by_abort, 2560);
  for (size_t room = 1024; room < 3 * signal_frame_size(); room += room / 2) {
    for (int way = 0; way < 2; way++) {
      const pid_t child = fork();
      if (child == 0) crash(way == 0 ? by_abort : by_raise, room);
      int status = 0;
      waitpid(child, &status, 0);
      CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT, "status %#x with %zu bytes", status, room);
    }
  }
  burn(50);
  puts("ok " HOST_NAME);
}
