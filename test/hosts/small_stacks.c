// Threads with PTHREAD_STACK_MIN stacks compute with about 512 bytes of stack left,
// which is too little for the kernel to push a signal frame.
#include <alloca.h>
#include <limits.h>

#include "host.h"

static __attribute__((noinline)) int compute_near(char* stack_end) {
  volatile char* filler = alloca((char*)__builtin_frame_address(0) - stack_end - 512);
  filler[0] = 42;
  for (volatile int i = 0; i < 500000; i++) {
  }
  return filler[0];
}

static void* work(void* arg) {
  pthread_attr_t attr;
  void* stack_end;
  size_t size;
  CHECK(pthread_getattr_np(pthread_self(), &attr) == 0, "pthread_getattr_np failed");
  pthread_attr_getstack(&attr, &stack_end, &size);
  pthread_attr_destroy(&attr);
  while (cpu_ms() < 150) CHECK(compute_near(stack_end) == 42, "the stack was overwritten");
  return arg;
}

int main(void) {
  pthread_t threads[3];
  pthread_attr_t attr;
  pthread_attr_init(&attr);
  pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN);
  for (int i = 0; i < 3; i++) {
    int err = pthread_create(&threads[i], &attr, work, NULL);
    CHECK(err == 0, "pthread_create: %s", strerror(err));
  }
  for (int i = 0; i < 3; i++) pthread_join(threads[i], NULL);
  puts("ok small_stacks");
  return 0;
}
