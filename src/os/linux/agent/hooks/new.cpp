// Hooks operator new and delete. The C++ library's go through malloc and free, and are counted there. Those
// of jemalloc, tcmalloc and mimalloc do not.

#include <cstdlib>
#include <new>

#include "linux/agent/hooks/heap_hook.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

constinit bool g_counts_operators = false;

// A program that starts without a C++ library has no operator to go on to, and a library that it loads later
// may be unloaded again. The hooks then do what the C++ library would.
bool has_operators() {
  enum Answer { kUnknown, kYes, kNo };
  static constinit std::atomic<Answer> answer = kUnknown;
  if (answer == kUnknown) answer = find_next_function("_Znwm") != nullptr ? kYes : kNo;
  return answer == kYes;
}

size_t alignment_among() { return 0; }
size_t alignment_among(const std::nothrow_t&) { return 0; }
size_t alignment_among(std::align_val_t alignment) { return static_cast<size_t>(alignment); }
size_t alignment_among(std::align_val_t alignment, const std::nothrow_t&) {
  return static_cast<size_t>(alignment);
}

template <FunctionName Name, typename... Arguments>
struct New {
  using Function = void* (*)(size_t, Arguments...);

  static void* by_malloc(size_t size, Arguments... arguments) {
    const size_t alignment = std::max(alignment_among(arguments...), alignof(max_align_t));
    void* block = nullptr;
    if (posix_memalign(&block, alignment, std::max<size_t>(size, 1)) == 0) return block;
    // The caller's own library runs the new-handler, and throws.
    const auto own = reinterpret_cast<Function>(find_next_function(Name.text));
    return own != nullptr ? own(size, arguments...) : nullptr;
  }

  static void* first_call(size_t size, Arguments... arguments) {
    void* function = has_operators() ? find_next_function(Name.text) : nullptr;
    next = function != nullptr ? reinterpret_cast<Function>(function) : by_malloc;
    return next(size, arguments...);
  }

  // Some forms go through another hook after all. A flag that turned those off would stay set if this one
  // throws.
  [[gnu::noinline]] static void* count_unless_counted(size_t size, Arguments... arguments) {
    const agent::HeapCountdown before = agent::t_heap;
    void* block = next(size, arguments...);
    if (agent::t_heap == before && !agent::passes_unsampled(size))
      agent::on_allocation(block, size, BlockKind::kMalloc);
    return block;
  }

  [[gnu::always_inline]] static void* call(size_t size, Arguments... arguments) {
    if (!g_counts_operators || !g_allocator_code.contains(reinterpret_cast<const void*>(next)))
      return next(size, arguments...);
    return count_unless_counted(size, arguments...);
  }

  static inline constinit Function next = first_call;
};

template <FunctionName Name, typename... Arguments>
struct Delete {
  using Function = void (*)(void*, Arguments...);

  static void by_free(void* block, Arguments...) { free(block); }

  static void first_call(void* block, Arguments... arguments) {
    void* function = has_operators() ? find_next_function(Name.text) : nullptr;
    next = function != nullptr ? reinterpret_cast<Function>(function) : by_free;
    next(block, arguments...);
  }

  [[gnu::always_inline]] static void call(void* block, Arguments... arguments) {
    deallocate<next, Arguments...>(block, arguments...);
  }

  static inline constinit Function next = first_call;
};

}  // namespace

void start_counting_operators() { g_counts_operators = has_operators(); }

}  // namespace nfr::agent_port

using nfr::agent_port::Delete;
using nfr::agent_port::New;
using Alignment = std::align_val_t;
using NoThrow = const std::nothrow_t&;

#pragma GCC visibility push(default)

void* operator new(size_t size) { return New<"_Znwm">::call(size); }
void* operator new(size_t size, NoThrow tag) noexcept {
  return New<"_ZnwmRKSt9nothrow_t", NoThrow>::call(size, tag);
}
void* operator new(size_t size, Alignment alignment) {
  return New<"_ZnwmSt11align_val_t", Alignment>::call(size, alignment);
}
void* operator new(size_t size, Alignment alignment, NoThrow tag) noexcept {
  return New<"_ZnwmSt11align_val_tRKSt9nothrow_t", Alignment, NoThrow>::call(size, alignment, tag);
}
void* operator new[](size_t size) { return New<"_Znam">::call(size); }
void* operator new[](size_t size, NoThrow tag) noexcept {
  return New<"_ZnamRKSt9nothrow_t", NoThrow>::call(size, tag);
}
void* operator new[](size_t size, Alignment alignment) {
  return New<"_ZnamSt11align_val_t", Alignment>::call(size, alignment);
}
void* operator new[](size_t size, Alignment alignment, NoThrow tag) noexcept {
  return New<"_ZnamSt11align_val_tRKSt9nothrow_t", Alignment, NoThrow>::call(size, alignment, tag);
}

void operator delete(void* block) noexcept { Delete<"_ZdlPv">::call(block); }
void operator delete(void* block, NoThrow tag) noexcept {
  Delete<"_ZdlPvRKSt9nothrow_t", NoThrow>::call(block, tag);
}
void operator delete(void* block, size_t size) noexcept { Delete<"_ZdlPvm", size_t>::call(block, size); }
void operator delete(void* block, Alignment alignment) noexcept {
  Delete<"_ZdlPvSt11align_val_t", Alignment>::call(block, alignment);
}
void operator delete(void* block, Alignment alignment, NoThrow tag) noexcept {
  Delete<"_ZdlPvSt11align_val_tRKSt9nothrow_t", Alignment, NoThrow>::call(block, alignment, tag);
}
void operator delete(void* block, size_t size, Alignment alignment) noexcept {
  Delete<"_ZdlPvmSt11align_val_t", size_t, Alignment>::call(block, size, alignment);
}
void operator delete[](void* block) noexcept { Delete<"_ZdaPv">::call(block); }
void operator delete[](void* block, NoThrow tag) noexcept {
  Delete<"_ZdaPvRKSt9nothrow_t", NoThrow>::call(block, tag);
}
void operator delete[](void* block, size_t size) noexcept { Delete<"_ZdaPvm", size_t>::call(block, size); }
void operator delete[](void* block, Alignment alignment) noexcept {
  Delete<"_ZdaPvSt11align_val_t", Alignment>::call(block, alignment);
}
void operator delete[](void* block, Alignment alignment, NoThrow tag) noexcept {
  Delete<"_ZdaPvSt11align_val_tRKSt9nothrow_t", Alignment, NoThrow>::call(block, alignment, tag);
}
void operator delete[](void* block, size_t size, Alignment alignment) noexcept {
  Delete<"_ZdaPvmSt11align_val_t", size_t, Alignment>::call(block, size, alignment);
}

#pragma GCC visibility pop
