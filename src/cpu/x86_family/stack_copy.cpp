#include "runtime/cpu/stack_copy.hpp"

namespace nfr {

// The string instruction writes whole cache lines without first fetching them from the recorder's core.
void pd_copy_words(void* to, const void* from, size_t bytes) {
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

}  // namespace nfr
