#include "runtime/cpu/stack_copy.hpp"

#include <cstdint>

namespace nfr {

void pd_copy_words(void* to, const void* from, size_t bytes) {
  // Volatile, or the compiler would turn the loop into memcpy.
  const auto* source = static_cast<const volatile uintptr_t*>(from);
  auto* target = static_cast<uintptr_t*>(to);
  for (size_t i = 0; i < bytes / sizeof(uintptr_t); i++) target[i] = source[i];
}

}  // namespace nfr
