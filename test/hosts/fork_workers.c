// A pre-forking server: a single-threaded parent forks four workers, each of which starts a thread,
// computes and leaves by exit(), running every exit handler it inherited.
#include <stdlib.h>

#include "host.h"

static void* work(void* arg) {
  burn(100);
  return arg;
}

int main(void) {
  pid_t workers[4];
  burn(100);
  for (int i = 0; i < 4; i++) {
    if ((workers[i] = fork()) == 0) {
      pthread_join(start(work, NULL), NULL);
      exit(0);
    }
  }
  for (int i = 0; i < 4; i++) reap(workers[i], "a worker");
  burn(100);
  puts("ok fork_workers");
  return 0;
}
