// A timeout leaves system() by siglongjmp. The environment is whole afterwards.

#include <setjmp.h>
#include <stdlib.h>

#include "signals.h"

static sigjmp_buf timeout;

static void on_timeout(int number) { siglongjmp(timeout, number); }

__attribute__((noinline)) static void overwrite_stack(void) {
  volatile char bytes[1 << 16];
  for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = 0x55;
}

int main(void) {
  static char* variables[] = {"KEPT=yes", NULL};
  environ = variables;
  set_handler(SIGALRM, on_timeout, 0);
  if (sigsetjmp(timeout, 1) == 0) {
    const int status = system("kill -ALRM $PPID");
    CHECK(0, "system returned %d", status);
  }
  wait(NULL);
  overwrite_stack();
  CHECK(getenv("KEPT") != NULL && strcmp(getenv("KEPT"), "yes") == 0, "the variable is gone");
  CHECK(system("test $KEPT = yes") == 0, "the shell did not get the variable");
  burn(50);
  puts("ok " HOST_NAME);
}
