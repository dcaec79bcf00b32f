#pragma once

// What the kernel and suspend sources need of each CPU. A port in os_cpu replaces thread_registers.cpp.

#include <sys/types.h>

#include <optional>
#include <span>

#include "runtime/cpu/cpu_abi.hpp"

namespace nfr::os {

// perf_event_attr::sample_regs_user; 0 where the port lacks both sources.
uint64_t pd_sampled_registers();
// `values` has one for each bit of that mask, lowest first.
void pd_frame_from_sample(std::span<const uint64_t> values, Frame& top);

struct StoppedThread {
  Frame top;
  // The system call that it is returning from, or -1.
  long call;
  long result;
  Address arguments[3];
};

// Of a thread in a ptrace stop. Empty if its registers cannot be read, or are those of another word size.
std::optional<StoppedThread> pd_read_stopped_thread(pid_t thread);

// The kernel's own results for a call that it is to repeat: always, or unless a signal's handler runs first.
enum class Repeat : long { kAlways = -513, kUnlessHandled = -514 };
// False if it cannot be done safely.
bool pd_repeat_call(pid_t thread, const StoppedThread& stopped, Repeat when);

}  // namespace nfr::os
