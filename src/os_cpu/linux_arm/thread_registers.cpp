#include "linux/thread_registers.hpp"

#include <algorithm>

#include "linux/rewound_call.hpp"

namespace nfr::os {
namespace {

// r0 to r15, the status register, and r0 as it was at the call.
using Registers = Address[18];
enum Register { kCallNumber = 7, kPc = 15, kStatus };

ByteSpan call_instruction_of(const Registers& saved) {
  constexpr Address kThumbState = 0x20;
  static constexpr uint8_t kThumb[] = {0x00, 0xdf};
  static constexpr uint8_t kArm[] = {0x00, 0x00, 0x00, 0xef};
  return (saved[kStatus] & kThumbState) != 0 ? ByteSpan(kThumb) : ByteSpan(kArm);
}

}  // namespace

uint64_t pd_sampled_registers() { return UINT16_MAX; }

void pd_frame_from_sample(std::span<const uint64_t> values, Frame& top) {
  for (int number = 0; number <= kPc; number++) top.registers[number] = static_cast<Address>(values[number]);
  top.pc = top.registers[kPc];
}

std::optional<StoppedThread> pd_read_stopped_thread(pid_t thread) {
  Registers saved{};
  if (!read_registers(thread, saved)) return std::nullopt;
  StoppedThread stopped{{saved[kPc]}, -1, static_cast<long>(saved[0]), {0, saved[1], saved[2]}};
  std::copy_n(saved, kPc + 1, stopped.top.registers);
  find_rewound_call(thread, call_instruction_of(saved), static_cast<long>(saved[kCallNumber]), stopped);
  return stopped;
}

bool pd_repeat_call(pid_t thread, const StoppedThread& stopped, Repeat) {
  Registers saved{};
  if (!may_step_back(thread) || !read_registers(thread, saved)) return false;
  saved[0] = stopped.arguments[0];
  saved[kPc] -= call_instruction_of(saved).size();
  return write_registers(thread, saved);
}

}  // namespace nfr::os
