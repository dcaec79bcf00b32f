// What the hosts share. A host does something that real programs do and profilers break, and checks itself:
// alone or recorded, it prints "ok NAME" and exits with 0. The build defines HOST_NAME.
#pragma once

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define CHECK(cond, ...)              \
  do {                                \
    if (!(cond)) {                    \
      printf("FAIL " HOST_NAME ": "); \
      printf(__VA_ARGS__);            \
      printf("\n");                   \
      fflush(stdout);                 \
      _exit(1);                       \
    }                                 \
  } while (0)

// For a system on which it could not run even alone.
static inline void skip(const char* why) {
  puts(why);
  fflush(stdout);
  _exit(77);
}

// The calling thread's CPU time.
static inline long cpu_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

// Uses this much CPU time, however busy the machine is.
static inline void burn(long ms) {
  for (long end = cpu_ms() + ms; cpu_ms() < end;) {
    volatile int turns = 0;
    while (turns < 50000) turns = turns + 1;
  }
}

static inline pthread_t start(void* (*function)(void*), void* argument) {
  pthread_t thread;
  // NOLINTNEXTLINE(modernize-use-nullptr): C includes it too
  int error = pthread_create(&thread, NULL, function, argument);
  CHECK(error == 0, "pthread_create: %s", strerror(error));
  return thread;
}

// Waits for a child, which must exit with 0.
static inline void reap(pid_t pid, const char* what) {
  int status;
  CHECK(pid > 0, "%s did not start", what);
  CHECK(waitpid(pid, &status, 0) == pid, "waitpid for %s: %s", what, strerror(errno));
  CHECK(!WIFSIGNALED(status), "%s died of signal %d", what, WTERMSIG(status));
  CHECK(WEXITSTATUS(status) == 0, "%s exited with %d", what, WEXITSTATUS(status));
}
