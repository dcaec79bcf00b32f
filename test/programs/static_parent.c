// static_parent [PROGRAM ARG...]: is linked statically. Works, runs the program if there is one, and exits
// with 7.

#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

int main(int argc, char** argv) {
  spin(0.1);
  if (argc > 1 && fork() == 0) {
    execv(argv[1], argv + 1);
    _exit(1);
  }
  wait(NULL);
  puts("static");
  return 7;
}
