// Makes 32 MB with each kind of operator new. It keeps those of one kind, and deletes the others.

#include <cstdio>
#include <initializer_list>
#include <new>

#include "spin.h"

namespace {

constexpr size_t kSize = 2048;
constexpr size_t kCount = (32 << 20) / kSize;
constexpr std::align_val_t kAlignment{256};
void* volatile g_block;

void* seen(void* block) {
  g_block = block;
  return block;
}

}  // namespace

FRAME void by_new() { operator delete(seen(operator new(kSize))); }
FRAME void by_array_new() { operator delete[](seen(operator new[](kSize))); }
FRAME void by_nothrow_new() { operator delete(seen(operator new(kSize, std::nothrow)), std::nothrow); }
FRAME void by_aligned_new() { operator delete[](seen(operator new[](kSize, kAlignment)), kAlignment); }
FRAME void by_kept_new() { g_block = operator new(kSize); }

int main(int argc, char**) {
  for (void (*kind)() : {by_new, by_array_new, by_nothrow_new, by_aligned_new, by_kept_new}) {
    for (size_t count = 0; count < kCount; count++) kind();
  }
  try {
    volatile size_t too_much = ~size_t{0} / 2;
    if (argc > 1) g_block = operator new(too_much);
  } catch (const std::bad_alloc&) {
    std::puts("thrown");
  }
}
