// Runs a coroutine, with a guard page above its stack, under alternate stacks of many sizes.

#include "coroutine.h"
#include "small_altstack.h"

enum { kStackSize = 1 << 16 };

__attribute__((noinline)) static void coroutine_leaf(void) { burn(15); }

__attribute__((noinline)) static void coroutine_body(void) {
  coroutine_leaf();
  __asm__ volatile("");
}

int main(void) {
  char* stack = map_memory(kStackSize + PAGE);
  mprotect(stack + kStackSize, PAGE, PROT_NONE);
  for (size_t frames = 1; frames <= 2; frames++) {
    for (size_t room = 0; room <= 4096; room += 512) {
      set_guarded_altstack(frames * signal_frame_size() + room);
      run_coroutine(coroutine_body, stack, kStackSize);
    }
  }
  puts("ok " HOST_NAME);
}
