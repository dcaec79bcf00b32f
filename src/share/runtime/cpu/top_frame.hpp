#pragma once

#include "runtime/cpu/cpu_abi.hpp"

namespace nfr {

// The operating system's own record of a stopped thread; a ucontext_t on POSIX.
struct ThreadContext {
  void* native;
};

// Reads pc, sp and the other unwinding registers from a stopped thread's context.
// Runs in a signal handler: no locks, no allocation. False skips this sample.
bool pd_get_top_frame_for_profiling(const ThreadContext& context, Frame& top);

}  // namespace nfr
