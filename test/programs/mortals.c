// Two children, and two threads of a third, each work a little for 1.3 s and end well before the program
// does. Ten threads live for only 20 ms. Each prints its name, its id, its lifetime and its CPU seconds.

#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static double elapsed(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void tell(const char* name, double start) {
  dprintf(STDOUT_FILENO, "%s %ld %f %f\n", name, syscall(SYS_gettid), elapsed() - start, thread_seconds());
}

FRAME static void* live(void* name) {
  const double start = elapsed();
  prctl(PR_SET_NAME, name);
  usleep(300000);
  spin(0.15);
  while (elapsed() < start + 1.3) usleep(50000);
  tell(name, start);
  return NULL;
}

FRAME static void* pass(void* name) {
  const double start = elapsed();
  usleep(20000);
  tell(name, start);
  return NULL;
}

int main(void) {
  for (int child = 0; child < 3; child++) {
    if (fork() != 0) continue;
    if (child < 2) {
      live("child");
      exit(0);
    }
    pthread_t threads[3];
    for (int i = 0; i < 2; i++) pthread_create(&threads[i], NULL, live, "thread");
    for (int i = 0; i < 10; i++) {
      pthread_create(&threads[2], NULL, pass, "brief");
      pthread_join(threads[2], NULL);
    }
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    exit(0);
  }
  while (wait(NULL) > 0) {
  }
  usleep(500000);
  return 0;
}
