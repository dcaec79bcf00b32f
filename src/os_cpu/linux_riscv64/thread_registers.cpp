#include "linux/thread_registers.hpp"

#include <algorithm>

#include "linux/rewound_call.hpp"

namespace nfr::os {
namespace {

// pc has the place of x0, which is always 0.
using Registers = Address[32];
enum Register { kPc = 0, kA0 = 10, kA1, kA2, kA7 = 17 };

}  // namespace

uint64_t pd_sampled_registers() { return UINT32_MAX; }

void pd_frame_from_sample(std::span<const uint64_t> values, Frame& top) {
  std::copy_n(values.begin() + 1, 31, top.registers + 1);
  top.pc = values[kPc];
}

std::optional<StoppedThread> pd_read_stopped_thread(pid_t thread) {
  constexpr uint8_t kEnvironmentCall[] = {0x73, 0x00, 0x00, 0x00};
  Registers saved{};
  if (!read_registers(thread, saved)) return std::nullopt;
  StoppedThread stopped{{}, -1, static_cast<long>(saved[kA0]), {0, saved[kA1], saved[kA2]}};
  pd_frame_from_sample(saved, stopped.top);
  find_rewound_call(thread, kEnvironmentCall, static_cast<long>(saved[kA7]), stopped);
  return stopped;
}

bool pd_repeat_call(pid_t thread, const StoppedThread& stopped, Repeat) {
  Registers saved{};
  if (!may_step_back(thread) || !read_registers(thread, saved)) return false;
  saved[kA0] = stopped.arguments[0];
  saved[kPc] -= 4;
  return write_registers(thread, saved);
}

}  // namespace nfr::os
