// Alternate stacks with little more room than the kernel's signal frame takes.
#pragma once

#include <sys/auxv.h>
#include <sys/mman.h>

#include "signals.h"

#define PAGE ((size_t)getpagesize())

#if defined(__powerpc64__)
enum { kLeastStack = 8192 };
#else
enum { kLeastStack = 5120 };
#endif

static inline size_t signal_frame_size(void) {
  const size_t stated = getauxval(AT_MINSIGSTKSZ);
  const size_t size = stated != 0 ? stated : 5120;
#if defined(__aarch64__) || defined(__powerpc64__)
  // There the kernel takes no stack below a size that is larger than its frame.
  if (size < kLeastStack) return kLeastStack;
#endif
  return size;
}

static inline char* map_memory(size_t size) {
  char* memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CHECK(memory != MAP_FAILED, "mmap: %s", strerror(errno));
  return memory;
}

// Whatever runs over its end meets a page that cannot be touched.
static inline void set_guarded_altstack(size_t size) {
  char* guard = map_memory(PAGE + size);
  mprotect(guard, PAGE, PROT_NONE);
  const stack_t stack = {.ss_sp = guard + PAGE, .ss_size = size};
  CHECK(sigaltstack(&stack, NULL) == 0, "sigaltstack: %s", strerror(errno));
}
