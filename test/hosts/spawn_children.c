// Starts copies of itself with an empty environment by fork+exec, vfork+exec and posix_spawn.
// Each copy must begin with no timer armed and no signal blocked or pending.
#include <signal.h>
#include <spawn.h>
#include <sys/time.h>

#include "host.h"

static int child(void) {
  sigset_t pending, blocked;
  burn(10);
  for (int which = ITIMER_REAL; which <= ITIMER_PROF; which++) {
    struct itimerval timer;
    getitimer(which, &timer);
    CHECK(!timerisset(&timer.it_value), "the child inherited interval timer %d", which);
  }
  sigpending(&pending);
  sigprocmask(SIG_BLOCK, NULL, &blocked);
  for (int sig = 1; sig <= SIGRTMAX; sig++) {
    CHECK(sigismember(&pending, sig) != 1, "signal %d is pending in the child", sig);
    CHECK(sigismember(&blocked, sig) != 1, "signal %d is blocked in the child", sig);
  }
  return 0;
}

static pid_t launch(int method) {
  static char *const args[] = {"child", NULL}, *const env[] = {NULL};
  pid_t pid;
  if (method == 0) return posix_spawn(&pid, "/proc/self/exe", NULL, NULL, args, env) ? -1 : pid;
  pid = method == 1 ? fork() : vfork();
  if (pid == 0) {
    execve("/proc/self/exe", args, env);
    _exit(127);
  }
  return pid;
}

int main(int argc, char** argv) {
  static const char* const methods[] = {"a posix_spawn child", "a fork child", "a vfork child"};
  if (argc > 0 && strcmp(argv[0], "child") == 0) return child();
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  for (int i = 0; i < 30; i++) {
    burn(10);
    reap(launch(i % 3), methods[i % 3]);
  }
  puts("ok spawn_children");
  return 0;
}
