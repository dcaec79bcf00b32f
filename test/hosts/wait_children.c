// Reaps children with waitpid(-1) until there are none left, as shells and supervisors do.
// It must meet exactly the children it forked.

#include "host.h"

enum { CHILDREN = 8 };

int main(void) {
  pid_t children[CHILDREN], pid;
  int status, reaped = 0;
  burn(200);
  CHECK(waitpid(-1, &status, WNOHANG) < 0 && errno == ECHILD, "a child exists before any fork");
  for (int i = 0; i < CHILDREN; i++) {
    children[i] = fork();
    CHECK(children[i] >= 0, "fork: %s", strerror(errno));
    if (children[i] == 0) {
      burn(25);
      _exit(i);
    }
  }
  for (; (pid = waitpid(-1, &status, 0)) > 0; reaped++) {
    int i = WIFEXITED(status) ? WEXITSTATUS(status) : CHILDREN;
    CHECK(i < CHILDREN && children[i] == pid, "an unexpected child, wait status %#x", status);
  }
  CHECK(errno == ECHILD, "waitpid: %s", strerror(errno));
  CHECK(reaped == CHILDREN, "reaped %d of %d children", reaped, CHILDREN);
  puts("ok wait_children");
  return 0;
}
