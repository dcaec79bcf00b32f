// Hooks the large anonymous mappings by which a program goes round its allocator.

#include <sys/mman.h>

#include <cstdarg>

#include "linux/agent/hooks/next_function.hpp"

namespace nfr::agent_port {
namespace {

constexpr size_t kMinMapping = size_t{64} << 10;
constexpr Address kMappingUnit = agent_port::kMemoryBlock;

constexpr auto& next_mmap = Next<"mmap", void*(void*, size_t, int, int, int, off_t)>::call;
constexpr auto& next_munmap = Next<"munmap", int(void*, size_t)>::call;
constexpr auto& next_mremap = Next<"mremap", void*(void*, size_t, size_t, int, void*)>::call;

size_t whole_pages(size_t size) { return (size + kMappingUnit - 1) & ~(kMappingUnit - 1); }

// What the allocator maps is counted as it is handed out. A reservation or a stack is mostly never used.
bool is_allocation(size_t size, int access, int flags, const void* caller) {
  return size >= kMinMapping && (access & PROT_WRITE) != 0 &&
         (flags & (MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK | MAP_GROWSDOWN)) == MAP_ANONYMOUS &&
         !g_allocator_code.contains(caller) && !is_agent_code(caller);
}

[[gnu::always_inline]] inline void* map(void* place, size_t size, int access, int flags, int file,
                                        off_t offset, const void* caller) {
  if ((flags & MAP_FIXED) != 0) agent::on_unmap(place, whole_pages(size));
  if (!is_allocation(size, access, flags, caller) || agent::passes_unsampled(size))
    return next_mmap(place, size, access, flags, file, offset);
  void* start = next_mmap(place, size, access, flags, file, offset);
  if (start != MAP_FAILED) agent::on_allocation(start, size, BlockKind::kMapping);
  return start;
}

}  // namespace
}  // namespace nfr::agent_port

using namespace nfr::agent_port;

// Under other names, since the headers may have made one of the two stand for the other.
NFR_EXPORT void* mmap_hook(void* place, size_t size, int access, int flags, int file,
                           off_t offset) __asm__("mmap");
NFR_EXPORT void* mmap_hook(void* place, size_t size, int access, int flags, int file, off_t offset) {
  return map(place, size, access, flags, file, offset, __builtin_return_address(0));
}
NFR_EXPORT void* mmap64_hook(void*, size_t, int, int, int, off_t) __asm__("mmap64")
    __attribute__((alias("mmap")));

NFR_EXPORT int munmap(void* start, size_t size) {
  nfr::agent::on_unmap(start, whole_pages(size));
  return next_munmap(start, size);
}

NFR_EXPORT void* mremap(void* old, size_t old_size, size_t size, int flags, ...) {
  va_list list;
  va_start(list, flags);
  void* const place = va_arg(list, void*);
  va_end(list);
  if ((flags & MREMAP_FIXED) != 0) nfr::agent::on_unmap(place, whole_pages(size));
  const nfr::agent::DetachedBlock whole = nfr::agent::detach_mapping(old, whole_pages(old_size));
  nfr::agent::on_unmap(old, whole_pages(old_size));
  void* start = next_mremap(old, old_size, size, flags, place);
  nfr::agent::settle_mapping(whole, start != MAP_FAILED ? start : old, start != MAP_FAILED ? size : old_size);
  return start;
}
