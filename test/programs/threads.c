// Threads that are named in each of the usual ways, and a forked child. Prints each function's pid and tid.

#include <pthread.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

static pthread_barrier_t named;

INLINED void work(const char* function) {
  dprintf(STDOUT_FILENO, "%s %d %d\n", function, getpid(), gettid());
  spin(0.1);
}

FRAME void in_main(void) { work(__func__); }
FRAME void in_child(void) { work(__func__); }
FRAME void named_by_creator(void) { work(__func__); }
FRAME void named_by_itself(void) { work(__func__); }
FRAME void named_by_prctl(void) { work(__func__); }

FRAME void* worker(void* unused) {
  pthread_barrier_wait(&named);
  named_by_creator();
  pthread_setname_np(pthread_self(), "zweiter-größe");
  named_by_itself();
  prctl(PR_SET_NAME, "third");
  named_by_prctl();
  return unused;
}

int main(void) {
  pthread_t thread;
  pthread_barrier_init(&named, NULL, 2);
  pthread_create(&thread, NULL, worker, NULL);
  pthread_setname_np(thread, "first");
  pthread_barrier_wait(&named);
  in_main();
  pthread_join(thread, NULL);
  if (fork() == 0) {
    in_child();
    _exit(0);
  }
  return wait(NULL) < 0;
}
