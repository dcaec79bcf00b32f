// Installs one handler for every signal, as programs that log or forward signals do, and computes.
// The handler must run once for each signal the program raises and never otherwise.
#include <signal.h>

#include "host.h"

static volatile sig_atomic_t seen[NSIG];

static void on_signal(int sig) { seen[sig]++; }

int main(void) {
  int installed[NSIG] = {0};
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
  for (int sig = 1; sig < NSIG; sig++) installed[sig] = sigaction(sig, &action, NULL) == 0;
  burn(400);
  for (int sig = 1; sig < NSIG; sig++) {
    if (!installed[sig]) continue;
    raise(sig);
    CHECK(seen[sig] == 1, "signal %d was raised once and handled %d times", sig, seen[sig]);
  }
  puts("ok catch_all_signals");
  return 0;
}
