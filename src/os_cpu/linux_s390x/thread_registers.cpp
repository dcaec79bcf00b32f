#include "linux/thread_registers.hpp"

#include <algorithm>

#include "linux/rewound_call.hpp"

namespace nfr::os {
namespace {

struct Registers {
  Address status_mask, pc;
  Address general[16];
  uint32_t access[16];
  Address first_argument;
};

struct FloatRegisters {
  uint64_t control;
  Address values[16];
};

void take_floats(const Address* values, Frame& top) {
  constexpr int kByDwarfNumber[] = {0, 2, 4, 6, 1, 3, 5, 7, 8, 10, 12, 14, 9, 11, 13, 15};
  Address* next = top.registers + 16;
  for (const int number : kByDwarfNumber) *next++ = values[number];
}

}  // namespace

// r0 to r15, f0 to f15, the status mask and pc.
uint64_t pd_sampled_registers() { return (uint64_t{1} << 34) - 1; }

void pd_frame_from_sample(std::span<const uint64_t> values, Frame& top) {
  std::copy_n(values.begin(), 16, top.registers);
  take_floats(&values[16], top);
  top.pc = values[33];
}

std::optional<StoppedThread> pd_read_stopped_thread(pid_t thread) {
  Registers saved{};
  FloatRegisters floats{};
  // The instruction's length and the call's number, or 0 outside a call.
  uint32_t call = 0;
  if (!read_registers(thread, saved) || !read_registers(thread, floats, NT_PRFPREG) ||
      !read_registers(thread, call, NT_S390_SYSTEM_CALL))
    return std::nullopt;
  StoppedThread stopped{{saved.pc},
                        call != 0 ? static_cast<long>(call & UINT16_MAX) : -1,
                        static_cast<long>(saved.general[2]),
                        {saved.first_argument, saved.general[3], saved.general[4]}};
  std::ranges::copy(saved.general, stopped.top.registers);
  take_floats(floats.values, stopped.top);
  return stopped;
}

bool pd_repeat_call(pid_t thread, const StoppedThread&, Repeat when) {
  return ptrace(PTRACE_POKEUSER, thread, offsetof(Registers, general[2]), when) == 0;
}

}  // namespace nfr::os
