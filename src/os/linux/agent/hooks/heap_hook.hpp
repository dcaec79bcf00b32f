#pragma once

// The shapes that the hooks of all allocators share. The usual way through each ends in a tail call.

#include "linux/agent/hooks/next_function.hpp"

namespace nfr::agent_port {

template <auto& Allocate, typename... Arguments>
[[gnu::noinline]] void* allocate_and_sample(size_t size, Arguments... arguments) {
  void* block = Allocate(arguments...);
  agent::on_allocation(block, size, BlockKind::kMalloc);
  return block;
}

template <auto& Allocate, typename... Arguments>
[[gnu::always_inline]] inline void* allocate(size_t size, Arguments... arguments) {
  return agent::passes_unsampled(size) ? Allocate(arguments...)
                                       : allocate_and_sample<Allocate, Arguments...>(size, arguments...);
}

template <auto& Free, typename... Arguments>
[[gnu::noinline]] void untrack_and_free(void* block, Arguments... arguments) {
  agent::on_free(block, BlockKind::kMalloc);
  Free(block, arguments...);
}

template <auto& Free, typename... Arguments>
[[gnu::always_inline]] inline void deallocate(void* block, Arguments... arguments) {
  if (agent::may_be_sampled(block)) [[unlikely]]
    return untrack_and_free<Free, Arguments...>(block, arguments...);
  Free(block, arguments...);
}

}  // namespace nfr::agent_port
