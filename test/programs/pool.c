// pool ROLE...: a process with a child for each role, or with `threads` first, a thread. It ends with its
// input. A role is busy, half, idle, stuck (in an uninterruptible wait), growing, churn.

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static void* volatile g_leak;

static void* play(void* argument) {
  const char* role = argument;
  prctl(PR_SET_NAME, "a) b (c");
  // The parent of a vfork cannot be interrupted.
  if (strcmp(role, "stuck") == 0 && vfork() == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    _exit(pause());
  }
  for (;;) {
    if (strcmp(role, "busy") == 0) spin(1);
    if (strcmp(role, "half") == 0) spin(0.03);
    if (strcmp(role, "growing") == 0) g_leak = memset(malloc(200000), 1, 200000);
    if (strcmp(role, "churn") == 0) {
      if (fork() == 0) _exit(usleep(30000));
      wait(NULL);
    } else if (strcmp(role, "busy") != 0) {
      usleep(20000);
    }
  }
}

int main(int argc, char** argv) {
  const int in_threads = argc > 1 && strcmp(argv[1], "threads") == 0;
  for (int at = 1 + in_threads; at < argc; at++) {
    pthread_t thread;
    if (in_threads) {
      pthread_create(&thread, NULL, play, argv[at]);
    } else if (fork() == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      play(argv[at]);
    }
  }
  dprintf(STDOUT_FILENO, "started\n");
  char byte = 0;
  return (int)read(STDIN_FILENO, &byte, 1);
}
