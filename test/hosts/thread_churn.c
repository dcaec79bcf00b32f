// Runs 4000 short threads that end by returning or by pthread_exit and do work in a key destructor.
// Per-thread resources (descriptors, timers, mappings) must not pile up.
#include <dirent.h>
#include <stdatomic.h>

#include "host.h"

enum { ROUNDS = 500, BATCH = 8 };
static pthread_key_t key;
static atomic_int finished;

static void on_thread_end(void* value) {
  (void)value;
  for (volatile int i = 0; i < 20000; i++) {
  }
  finished++;
}

static void* work(void* arg) {
  pthread_setspecific(key, &key);
  for (volatile int i = 0; i < 30000; i++) {
  }
  if ((long)arg & 1) pthread_exit(arg);
  return arg;
}

static int count_lines(const char* path) {
  int lines = 0;
  FILE* f = fopen(path, "r");
  if (!f) return 0;
  for (int c; (c = getc(f)) != EOF;) lines += c == '\n';
  fclose(f);
  return lines;
}

static int count_resources(void) {
  int count = count_lines("/proc/self/maps") + count_lines("/proc/self/timers");
  DIR* dir = opendir("/proc/self/fd");
  CHECK(dir, "opendir: %s", strerror(errno));
  while (readdir(dir)) count++;
  closedir(dir);
  return count;
}

int main(void) {
  int before = count_resources();
  pthread_key_create(&key, on_thread_end);
  for (int round = 0; round < ROUNDS; round++) {
    pthread_t threads[BATCH];
    for (long i = 0; i < BATCH; i++) threads[i] = start(work, (void*)i);
    for (long i = 0; i < BATCH; i++) {
      void* result;
      pthread_join(threads[i], &result);
      CHECK(result == (void*)i, "a thread's result was lost");
    }
  }
  CHECK(finished == ROUNDS * BATCH, "%d key destructors ran", finished);
  int growth = count_resources() - before;
  CHECK(growth < 500, "%d descriptors, timers or mappings were left behind", growth);
  puts("ok thread_churn");
  return 0;
}
