// Starting a program leaves no thread behind, keeps the caller's lock on its file, needs no stack for a large
// environment, and does not hand a file that is no program to the shell.

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <spawn.h>
#include <stdlib.h>

#include "host.h"

enum { kVariables = 20000 };

static char* arguments[] = {"true", NULL};

static void check_lock_is_kept(void) {
  struct flock lock = {.l_type = F_RDLCK};
  const int file = open("/bin/true", O_RDONLY);
  CHECK(fcntl(file, F_SETLK, &lock) == 0, "could not lock: %s", strerror(errno));
  pid_t child = 0;
  posix_spawn(&child, "/bin/true", NULL, NULL, arguments, environ);
  reap(child, "true");
  // Such a question is asked for the open file, so the process's own lock stands in its way.
  lock = (struct flock){.l_type = F_WRLCK};
  CHECK(fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_RDLCK, "the lock is gone");
}

static void* spawn_with_large_environment(void* unused) {
  static char* variables[kVariables + 1];
  for (int i = 0; i < kVariables; i++) variables[i] = "A=b";
  pid_t child = 0;
  posix_spawnp(&child, "true", NULL, NULL, arguments, variables);
  reap(child, "true");
  return unused;
}

static void check_small_stack(void) {
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN + 16384);
  CHECK(pthread_create(&thread, &attributes, spawn_with_large_environment, NULL) == 0, "no thread");
  pthread_join(thread, NULL);
}

static void check_no_shell_is_run(void) {
  const int file = open("no_program", O_WRONLY | O_CREAT | O_TRUNC, 0700);
  CHECK(write(file, "exit 0\n", 7) == 7 && close(file) == 0, "could not write: %s", strerror(errno));
  pid_t child = 0;
  const int error = posix_spawn(&child, "./no_program", NULL, NULL, arguments, environ);
  unlink("no_program");
  CHECK(error == ENOEXEC, "posix_spawn: %s", strerror(error));
}

// unshare refuses this to a process that has threads.
static void check_no_thread_is_left(void) {
  if (unshare(CLONE_THREAD) != 0) return;
  for (int i = 0; i < 200; i++) {
    execv("/nonexistent", arguments);
    CHECK(unshare(CLONE_THREAD) == 0, "unshare: %s", strerror(errno));
  }
}

int main(void) {
  burn(50);
  check_no_thread_is_left();
  check_lock_is_kept();
  check_small_stack();
  check_no_shell_is_run();
  puts("ok " HOST_NAME);
}
