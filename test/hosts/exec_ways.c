// Every way to start a program passes on the mask and the ignored signals that its caller set.

#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "signals.h"

static char self[4096];
static char state[32];
static char* arguments[] = {self, state, NULL};

static void describe_signals(void) {
  snprintf(state, sizeof state, "%d%d%d%d%d", is_blocked(SIGURG), is_blocked(SIGSTKFLT), is_blocked(SIGUSR1),
           has_handler(SIGURG, SIG_IGN), has_handler(SIGBUS, SIG_IGN));
}

static void run_by_exec(int way) {
  const int file = open(self, O_RDONLY);
  switch (way) {
    case 0: execv(self, arguments); break;
    case 1: execvp(self, arguments); break;
    case 2: execve(self, arguments, environ); break;
    case 3: execvpe(self, arguments, environ); break;
    case 4: execl(self, self, state, NULL); break;
    case 5: execlp(self, self, state, NULL); break;
    case 6: execle(self, self, state, NULL, environ); break;
    case 7: fexecve(file, arguments, environ); break;
    case 8: syscall(SYS_execve, self, arguments, environ); break;
#if __GLIBC__ > 2 || __GLIBC_MINOR__ >= 34
    case 9: execveat(file, "", arguments, environ, AT_EMPTY_PATH); break;
#endif
    default: syscall(SYS_execveat, file, "", arguments, environ, AT_EMPTY_PATH);
  }
  _exit(2);
}

static void try_all_ways(void) {
  describe_signals();
  for (int way = 0; way <= 10; way++) {
    char what[64];
    snprintf(what, sizeof what, "way %d in state %s", way, state);
    const pid_t child = fork();
    if (child == 0) run_by_exec(way);
    reap(child, what);
  }
  pid_t child = 0;
  posix_spawn(&child, self, NULL, NULL, arguments, environ);
  reap(child, "posix_spawn");
  posix_spawnp(&child, self, NULL, NULL, arguments, environ);
  reap(child, "posix_spawnp");
}

int main(int argc, char** argv) {
  if (argc > 1) {
    describe_signals();
    CHECK(strcmp(state, argv[1]) == 0, "%s arrived as %s", argv[1], state);
    return 0;
  }
  CHECK(readlink("/proc/self/exe", self, sizeof self - 1) > 0, "no path");
  burn(30);
  const sigset_t before = block_all();
  try_all_ways();
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  change_mask(SIG_BLOCK, SIGURG);
  set_handler(SIGURG, SIG_IGN, 0);
  set_handler(SIGBUS, SIG_IGN, 0);
  try_all_ways();
  puts("ok " HOST_NAME);
}
