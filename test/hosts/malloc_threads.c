// Four threads allocate, fill, verify and free blocks of mixed sizes from a single arena,
// so a sample usually lands while an allocator lock is held.
#include <malloc.h>
#include <stdlib.h>

#include "host.h"

enum { SLOTS = 256 };

static void* work(void* arg) {
  unsigned seed = (unsigned)(long)arg;
  unsigned char* block[SLOTS] = {0};
  size_t size[SLOTS];
  while (cpu_ms() < 200) {
    for (int n = 0; n < 1000; n++) {
      int i = rand_r(&seed) % SLOTS;
      if (block[i]) CHECK(block[i][0] == i && block[i][size[i] - 1] == i, "a block was overwritten");
      free(block[i]);
      size[i] = 1 + rand_r(&seed) % (n % 100 ? 4000 : 400000);
      block[i] = malloc(size[i]);
      CHECK(block[i], "out of memory");
      block[i][0] = block[i][size[i] - 1] = i;
    }
  }
  for (int i = 0; i < SLOTS; i++) free(block[i]);
  return NULL;
}

int main(void) {
  pthread_t threads[4];
  mallopt(M_ARENA_MAX, 1);
  for (long i = 0; i < 4; i++) threads[i] = start(work, (void*)(i + 1));
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  puts("ok malloc_threads");
  return 0;
}
