// Four threads call dl_iterate_phdr and backtrace in a loop, so samples land while the loader's
// lock is being taken, held or released. Both must keep giving the same answer.
#include <execinfo.h>
#include <link.h>

#include "host.h"

static int count_object(struct dl_phdr_info* info, size_t size, void* count) {
  (void)info, (void)size;
  ++*(int*)count;
  return 0;
}

static int count_objects(void) {
  int count = 0;
  dl_iterate_phdr(count_object, &count);
  return count;
}

static void* work(void* arg) {
  void* frames[32];
  int depth = backtrace(frames, 32), objects = count_objects();
  while (cpu_ms() < 200) {
    for (int i = 0; i < 500; i++) CHECK(count_objects() == objects, "the object list changed");
    CHECK(backtrace(frames, 32) == depth, "the backtrace changed");
  }
  return arg;
}

int main(void) {
  void* frame;
  pthread_t threads[4];
  backtrace(&frame, 1);  // The first call loads the unwinder library.
  for (int i = 0; i < 4; i++) threads[i] = start(work, NULL);
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  puts("ok phdr_loop");
  return 0;
}
