// Hooks malloc and its relatives, with jemalloc's own.

#include <malloc.h>

#include <cstdlib>
#include <cstring>

#include "linux/agent/hooks/heap_hook.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

constexpr auto& next_malloc = Next<"malloc", void*(size_t)>::call;
constexpr auto& next_calloc = Next<"calloc", void*(size_t, size_t)>::call;
constexpr auto& next_realloc = Next<"realloc", void*(void*, size_t)>::call;
constexpr auto& next_free = Next<"free", void(void*)>::call;
constexpr auto& next_memalign = Next<"memalign", void*(size_t, size_t)>::call;
constexpr auto& next_aligned_alloc = Next<"aligned_alloc", void*(size_t, size_t)>::call;
constexpr auto& next_posix_memalign = Next<"posix_memalign", int(void**, size_t, size_t)>::call;
constexpr auto& next_valloc = Next<"valloc", void*(size_t)>::call;
constexpr auto& next_pvalloc = Next<"pvalloc", void*(size_t)>::call;

// The new block counts as an allocation of its whole size. If the call fails, the old one stays.
template <auto& Reallocate, typename... Arguments>
[[gnu::noinline]] void* reallocate_sampled(void* old, size_t size, Arguments... arguments) {
  const agent::DetachedBlock detached = agent::detach_block(old);
  void* block = allocate<Reallocate>(size, old, size, arguments...);
  agent::settle_block(detached, block != nullptr || size == 0);
  return block;
}

template <auto& Reallocate, typename... Arguments>
[[gnu::always_inline]] inline void* reallocate(void* old, size_t size, Arguments... arguments) {
  if (agent::may_be_sampled(old)) [[unlikely]]
    return reallocate_sampled<Reallocate>(old, size, arguments...);
  return allocate<Reallocate>(size, old, size, arguments...);
}

// A program may ask whether these exist, and then finds the hooks. Without jemalloc they are made of the
// standard functions.
constexpr int kAlignmentBits = 0x3f;
constexpr int kZeroed = 0x40;

void* plain_mallocx(size_t size, int flags) {
  const int bits = flags & kAlignmentBits;
  void* block = bits != 0 ? next_memalign(size_t{1} << bits, size) : next_malloc(size);
  return block != nullptr && (flags & kZeroed) != 0 ? std::memset(block, 0, size) : block;
}

void* plain_rallocx(void* old, size_t size, int flags) {
  if ((flags & (kAlignmentBits | kZeroed)) == 0) return next_realloc(old, size);
  void* block = plain_mallocx(size, flags);
  if (block == nullptr) return nullptr;
  std::memcpy(block, old, std::min(size, malloc_usable_size(old)));
  next_free(old);
  return block;
}

template <FunctionName Name, auto Plain>
struct Optional;

template <FunctionName Name, typename Result, typename... Arguments, Result (*Plain)(Arguments...)>
struct Optional<Name, Plain> {
  static Result first_call(Arguments... arguments) {
    void* function = find_next_function(Name.text);
    call = function != nullptr ? reinterpret_cast<decltype(Plain)>(function) : Plain;
    return call(arguments...);
  }
  static inline constinit decltype(Plain) call = first_call;
};

void plain_dallocx(void* block, int) { next_free(block); }
void plain_sdallocx(void* block, size_t, int) { next_free(block); }

}  // namespace

}  // namespace nfr::agent_port

using namespace nfr::agent_port;

NFR_EXPORT void* malloc(size_t size) { return allocate<next_malloc>(size, size); }

// A product that overflows makes the call fail.
NFR_EXPORT void* calloc(size_t count, size_t size) {
  return allocate<next_calloc>(count * size, count, size);
}

NFR_EXPORT void* realloc(void* old, size_t size) { return reallocate<next_realloc>(old, size); }

// The C library's own would reach realloc's hook too, and an allocator's would not.
NFR_EXPORT void* reallocarray(void* old, size_t count, size_t size) {
  if (size_t total = 0; !__builtin_mul_overflow(count, size, &total))
    return reallocate<next_realloc>(old, total);
  errno = ENOMEM;
  return nullptr;
}

NFR_EXPORT void* memalign(size_t alignment, size_t size) {
  return allocate<next_memalign>(size, alignment, size);
}

NFR_EXPORT void* aligned_alloc(size_t alignment, size_t size) {
  return allocate<next_aligned_alloc>(size, alignment, size);
}

NFR_EXPORT int posix_memalign(void** block, size_t alignment, size_t size) {
  if (nfr::agent::passes_unsampled(size)) return next_posix_memalign(block, alignment, size);
  const int error = next_posix_memalign(block, alignment, size);
  if (error == 0) nfr::agent::on_allocation(*block, size, nfr::BlockKind::kMalloc);
  return error;
}

NFR_EXPORT void* valloc(size_t size) { return allocate<next_valloc>(size, size); }

NFR_EXPORT void* pvalloc(size_t size) { return allocate<next_pvalloc>(size, size); }

NFR_EXPORT void free(void* block) { deallocate<next_free>(block); }

NFR_EXPORT void free_sized(void* block, size_t) { deallocate<next_free>(block); }

NFR_EXPORT void free_aligned_sized(void* block, size_t, size_t) { deallocate<next_free>(block); }

NFR_EXPORT void* mallocx(size_t size, int flags) {
  return allocate<Optional<"mallocx", plain_mallocx>::call>(size, size, flags);
}

NFR_EXPORT void* rallocx(void* old, size_t size, int flags) {
  return reallocate<Optional<"rallocx", plain_rallocx>::call>(old, size, flags);
}

NFR_EXPORT void dallocx(void* block, int flags) {
  deallocate<Optional<"dallocx", plain_dallocx>::call>(block, flags);
}

NFR_EXPORT void sdallocx(void* block, size_t size, int flags) {
  deallocate<Optional<"sdallocx", plain_sdallocx>::call>(block, size, flags);
}
