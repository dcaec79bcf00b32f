// Switches among 32 ucontext coroutines that run on 4 KiB stacks with no guard pages.
// The program data that lies just below each stack must stay intact.
#include <ucontext.h>

#include "host.h"

enum { COUNT = 32, PATTERN = 0x5a };
static ucontext_t scheduler;
static struct {
  unsigned char data[32768];
  _Alignas(16) char stack[4096];
  ucontext_t context;
  long steps;
} tasks[COUNT];

static void run(int id) {
  for (;;) {
    for (volatile int i = 0; i < 2000; i++) {
    }
    tasks[id].steps++;
    swapcontext(&tasks[id].context, &scheduler);
  }
}

static void create(int id) {
  memset(tasks[id].data, PATTERN, sizeof tasks[id].data);
  getcontext(&tasks[id].context);
  tasks[id].context.uc_stack = (stack_t){.ss_sp = tasks[id].stack, .ss_size = sizeof tasks[id].stack};
  makecontext(&tasks[id].context, (void (*)(void))run, 1, id);
}

static void resume(int id) { swapcontext(&scheduler, &tasks[id].context); }

int main(void) {
  long rounds = 0;
  for (int id = 0; id < COUNT; id++) create(id);
  for (long end = cpu_ms() + 500; cpu_ms() < end; rounds++)
    for (int id = 0; id < COUNT; id++) resume(id);
  for (int id = 0; id < COUNT; id++) {
    CHECK(tasks[id].steps == rounds, "coroutine %d lost steps", id);
    for (size_t i = 0; i < sizeof tasks[id].data; i++)
      CHECK(tasks[id].data[i] == PATTERN, "data %zu bytes below a stack was overwritten",
            sizeof tasks[id].data - i);
  }
  puts("ok coroutines");
  return 0;
}
