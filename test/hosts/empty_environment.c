// Runs itself with an empty environment, as `env -i` does, and that child runs another.
// Neither may find a variable.
#include "host.h"

static void run_self(char* name, char* role, char** variables) {
  char* arguments[] = {name, role, NULL};
  const pid_t child = fork();
  if (child == 0) _exit(execve("/proc/self/exe", arguments, variables));
  reap(child, role);
}

int main(int count, char** arguments, char** variables) {
  burn(50);
  if (count > 1) {
    CHECK(environ[0] == NULL, "the %s has a variable in environ", arguments[1]);
    CHECK(variables[0] == NULL, "the %s has a variable in main's third argument", arguments[1]);
    if (strcmp(arguments[1], "child") == 0) run_self(arguments[0], "grandchild", environ);
    return 0;
  }
  char* none[] = {NULL};
  run_self(arguments[0], "child", none);
  puts("ok empty_environment");
  return 0;
}
