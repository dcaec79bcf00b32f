// churn PLUGIN...: starts numbered threads and loads libraries until its input ends. Prints each number when
// that thread has ended. The stacks are deep and never the same, so that little CPU time fills much space.

#include <dlfcn.h>
#include <poll.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>

#include "spin.h"

enum { kDepth = 400, kPauseMillis = 15 };

static void descend(int depth, uint64_t path);

FRAME static void left(int depth, uint64_t path) { descend(depth, path); }
FRAME static void right(int depth, uint64_t path) { descend(depth, path); }

FRAME static void descend(int depth, uint64_t path) {
  if (depth == 0) {
    spin(0.005);
  } else {
    (path >> 63 ? left : right)(depth - 1, path * 6364136223846793005U + 1442695040888963407U);
  }
}

static void* work(void* number) {
  char name[16];
  snprintf(name, sizeof name, "n%u", (unsigned)(uintptr_t)number);
  pthread_setname_np(pthread_self(), name);
  descend(kDepth, (uintptr_t)number);
  return NULL;
}

int main(int argc, char** argv) {
  struct pollfd input = {.fd = 0, .events = POLLIN};
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (uintptr_t number = 0; poll(&input, 1, kPauseMillis) <= 0; number++) {
    void* plugin = argc > 1 ? dlopen(argv[1 + number % (uintptr_t)(argc - 1)], RTLD_NOW) : NULL;
    if (argc > 1 && plugin == NULL) return 1;
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, (void*)number) != 0) return 1;
    pthread_join(thread, NULL);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    printf("%u %f\n", (unsigned)number, (double)now.tv_sec + (double)now.tv_nsec / 1e9);
    if (plugin == NULL) continue;
    // Now and then a sample lies in the library, whose names must then be read.
    if (number % 64 < 2) {
      void (*run)(void);
      *(void**)&run = dlsym(plugin, "run_plugin");
      run();
    }
    dlclose(plugin);
  }
  return 0;
}
