// Ignores and blocks SIGURG, then runs itself by exec and by posix_spawn. The child must inherit both.
#include <spawn.h>

#include "host.h"
#include "signals.h"

int main(int count, char** arguments) {
  burn(40);
  if (count > 1) {
    CHECK(is_blocked(SIGURG), "not blocked after %s", arguments[1]);
    CHECK(!is_pending(SIGURG), "pending after %s", arguments[1]);
    CHECK(has_handler(SIGURG, SIG_IGN), "not ignored after %s", arguments[1]);
    return 0;
  }
  set_handler(SIGURG, SIG_IGN, 0);
  change_mask(SIG_BLOCK, SIGURG);

  pid_t child = fork();
  if (child == 0) _exit(execl("/proc/self/exe", arguments[0], "exec", NULL));
  reap(child, "the child of exec");

  char* spawned[] = {arguments[0], "posix_spawn", NULL};
  CHECK(posix_spawn(&child, "/proc/self/exe", NULL, NULL, spawned, environ) == 0, "posix_spawn failed");
  reap(child, "the child of posix_spawn");
  puts("ok sigurg_inherited");
  return 0;
}
