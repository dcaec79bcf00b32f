// Alternate stacks with little more room than the kernel's signal frame takes.
#pragma once

#include <sys/auxv.h>
#include <sys/mman.h>

#include "signals.h"

enum { kPage = 4096 };

static inline size_t signal_frame_size(void) {
  const size_t stated = getauxval(AT_MINSIGSTKSZ);
  return stated != 0 ? stated : 5120;
}

static inline char* map_memory(size_t size) {
  char* memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(memory != MAP_FAILED, "mmap: %s", strerror(errno));
  return memory;
}

// Whatever runs over its end meets a page that cannot be touched.
static inline void set_guarded_altstack(size_t size) {
  char* guard = map_memory(kPage + size);
  mprotect(guard, kPage, PROT_NONE);
  const stack_t stack = {.ss_sp = guard + kPage, .ss_size = size};
  CHECK(sigaltstack(&stack, NULL) == 0, "sigaltstack: %s", strerror(errno));
}
