#include "linux/thread_registers.hpp"

#include <sys/user.h>

#include <algorithm>

#include "linux/rewound_call.hpp"

namespace nfr::os {

// x0 to x30, sp and pc.
uint64_t pd_sampled_registers() { return (uint64_t{1} << 33) - 1; }

void pd_frame_from_sample(std::span<const uint64_t> values, Frame& top) {
  std::copy_n(values.begin(), 32, top.registers);
  top.pc = values[32];
}

std::optional<StoppedThread> pd_read_stopped_thread(pid_t thread) {
  constexpr uint8_t kSupervisorCall[] = {0x01, 0x00, 0x00, 0xd4};
  user_regs_struct saved{};
  if (!read_registers(thread, saved)) return std::nullopt;
  StoppedThread stopped{{saved.pc}, -1, static_cast<long>(saved.regs[0]), {0, saved.regs[1], saved.regs[2]}};
  *std::ranges::copy(saved.regs, stopped.top.registers).out = saved.sp;
  find_rewound_call(thread, kSupervisorCall, static_cast<long>(saved.regs[8]), stopped);
  return stopped;
}

bool pd_repeat_call(pid_t thread, const StoppedThread& stopped, Repeat) {
  user_regs_struct saved{};
  if (!may_step_back(thread) || !read_registers(thread, saved)) return false;
  saved.regs[0] = stopped.arguments[0];
  saved.pc -= 4;
  return write_registers(thread, saved);
}

}  // namespace nfr::os
