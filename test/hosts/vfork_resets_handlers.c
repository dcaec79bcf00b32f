// Starts children as language runtimes do: block all, vfork, reset every handler, restore the mask, exec.
// The child shares the parent's memory, yet the parent's handlers and mask must not change.
#include "host.h"
#include "signals.h"

static volatile sig_atomic_t received;

static void on_signal(int number) { received = number; }

static void run_child(const char* name) {
  const sigset_t mask = block_all();
  const pid_t child = vfork();
  if (child == 0) {
    for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    _exit(execl("/proc/self/exe", name, "child", NULL));
  }
  CHECK(is_blocked(SIGURG), "the child changed its parent's mask");
  sigprocmask(SIG_SETMASK, &mask, NULL);
  reap(child, "the child");
}

int main(int count, char** arguments) {
  static const int handled[] = {SIGURG, SIGSEGV, SIGBUS, SIGPROF};
  if (count > 1) return is_blocked(SIGURG) || !has_handler(SIGURG, SIG_DFL);
  for (int i = 0; i < 4; i++) set_handler(handled[i], on_signal, 0);
  for (int round = 0; round < 12; round++) {
    run_child(arguments[0]);
    burn(10);
    CHECK(received == 0, "signal %d arrived unasked", received);
    raise(handled[round % 4]);
    CHECK(received == handled[round % 4], "the handler of signal %d is gone", handled[round % 4]);
    received = 0;
  }
  puts("ok vfork_resets_handlers");
  return 0;
}
