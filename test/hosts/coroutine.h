#pragma once

#include <ucontext.h>

static inline void run_coroutine(void (*body)(void), void* stack, size_t size) {
  ucontext_t caller, coroutine;
  getcontext(&coroutine);
  coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
  coroutine.uc_link = &caller;
  makecontext(&coroutine, body, 0);
  swapcontext(&caller, &coroutine);
}
