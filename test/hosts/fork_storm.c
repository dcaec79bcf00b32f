// Forks 300 times while two other threads compute and allocate, so each child inherits whatever
// locks were held at that moment. Every child allocates, computes and leaves by _exit.
#include <stdatomic.h>
#include <stdlib.h>

#include "host.h"

static atomic_int stop;

static void* work(void* arg) {
  while (!stop) {
    void* volatile block = malloc(5000);
    for (volatile int i = 0; i < 200; i++) {
    }
    free(block);
    if (cpu_ms() > 400) usleep(1000);
  }
  return arg;
}

int main(void) {
  pthread_t a = start(work, NULL), b = start(work, NULL);
  for (int round = 0; round < 30; round++) {
    pid_t children[10];
    for (int i = 0; i < 10; i++) {
      if ((children[i] = fork()) == 0) {
        void* volatile block = malloc(5000);
        burn(1);
        _exit(block ? 0 : 2);
      }
    }
    for (int i = 0; i < 10; i++) reap(children[i], "a child");
  }
  stop = 1;
  pthread_join(a, NULL);
  pthread_join(b, NULL);
  puts("ok fork_storm");
  return 0;
}
