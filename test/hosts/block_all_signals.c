// Blocks every signal and collects them through signalfd and sigtimedwait while it computes.
// It must see only the signal it raised, and a new thread must inherit the full mask.
#include <signal.h>
#include <sys/signalfd.h>

#include "host.h"

static sigset_t all, thread_mask;

static void* work(void* arg) {
  pthread_sigmask(SIG_BLOCK, NULL, &thread_mask);
  burn(200);
  return arg;
}

int main(void) {
  sigset_t main_mask;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, NULL);
  sigprocmask(SIG_BLOCK, NULL, &main_mask);
  int fd = signalfd(-1, &all, SFD_NONBLOCK);
  CHECK(fd >= 0, "signalfd: %s", strerror(errno));
  pthread_t thread = start(work, NULL);
  for (int i = 0; i < 10; i++) {
    struct signalfd_siginfo info;
    burn(10);
    raise(SIGUSR1);
    CHECK(read(fd, &info, sizeof info) == sizeof info, "the raised signal was lost");
    CHECK(info.ssi_signo == SIGUSR1, "signalfd delivered signal %u", info.ssi_signo);
    burn(10);
    int stray = sigtimedwait(&all, NULL, &(struct timespec){0, 0});
    CHECK(stray < 0, "sigtimedwait delivered signal %d", stray);
  }
  pthread_join(thread, NULL);
  for (int sig = 1; sig <= SIGRTMAX; sig++)
    CHECK(sigismember(&thread_mask, sig) == sigismember(&main_mask, sig),
          "signal %d was unblocked in the new thread", sig);
  puts("ok block_all_signals");
  return 0;
}
