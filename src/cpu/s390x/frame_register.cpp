#include "runtime/cpu/frame_register.hpp"

namespace nfr {

// Compilers give the top of the frame, while r11 holds its bottom. A call leaves that register alone.
[[gnu::noinline]] Address pd_frame_register(const void*) {
  Address value = 0;
  __asm__ volatile("lgr %0, %%r11" : "=r"(value));
  return value;
}

}  // namespace nfr
