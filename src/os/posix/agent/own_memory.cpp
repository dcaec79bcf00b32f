#include <sys/mman.h>

#include "posix/agent/system.hpp"

namespace nfr::agent_port {

void* map_own_memory(size_t size, size_t guard) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  munlock(memory, size);
  if (guard == 0 || mprotect(memory, guard, PROT_NONE) == 0) return memory;
  munmap(memory, size);
  return nullptr;
}

}  // namespace nfr::agent_port
