// Takes page faults and context switches in known numbers and places.
//   counted          does so itself, in a thread and in a child
//   counted wait     prints its pid, and does so itself for each line of its input

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.h"

INLINED void touch(size_t pages) {
  const size_t page = (size_t)getpagesize();
  char* memory = mmap(NULL, pages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) abort();
  madvise(memory, pages * page, MADV_NOHUGEPAGE);
  for (size_t at = 0; at < pages; at++) {
    ((volatile char*)memory)[at * page] = 1;
    // An unprivileged ring holds the samples of 4,000 faults, which come quicker than its reader may get to
    // run.
    if (at % 1000 == 999) usleep(25000);
  }
  munmap(memory, pages * page);
}

FRAME void touch_6000(void) { touch(6000); }

FRAME void* touch_4000(void* unused) {
  touch(4000);
  return unused;
}

FRAME void touch_2000(void) { touch(2000); }

FRAME void sleep_100(void) {
  for (int turn = 0; turn < 100; turn++) usleep(1000);
}

int main(int count, char** arguments) {
  (void)arguments;
  if (count > 1) {
    printf("%d\n", getpid());
    for (char line[16]; fflush(stdout) == 0 && fgets(line, sizeof line, stdin) != NULL; puts("done"))
      touch_6000();
    return 0;
  }
  touch_6000();
  pthread_t thread;
  pthread_create(&thread, NULL, touch_4000, NULL);
  pthread_join(thread, NULL);
  if (fork() == 0) {
    touch_2000();
    _exit(0);
  }
  wait(NULL);
  sleep_100();
  return 0;
}
