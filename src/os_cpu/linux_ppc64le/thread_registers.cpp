#include "linux/thread_registers.hpp"

#include <algorithm>

#include "linux/rewound_call.hpp"

namespace nfr::os {
namespace {

// Perf events number the first of them alike.
using Registers = Address[48];
enum Register { kResult = 3, kPc = 32, kFirstArgument = 34, kLink = 36, kCondition = 38, kTrap = 40 };
// The older instruction flags an error in the condition register, and the newer one negates it.
enum Trap : Address { kOlderCall = 0xc00, kNewerCall = 0x3000 };
constexpr Address kErrorFlag = 0x10000000;

}  // namespace

uint64_t pd_sampled_registers() { return (uint64_t{2} << kLink) - 1; }

void pd_frame_from_sample(std::span<const uint64_t> values, Frame& top) {
  std::copy_n(values.begin(), 32, top.registers);
  top.registers[kCpuAbi.link_register] = values[kLink];
  top.pc = values[kPc];
}

std::optional<StoppedThread> pd_read_stopped_thread(pid_t thread) {
  Registers saved{};
  if (!read_registers(thread, saved)) return std::nullopt;
  const bool is_call = saved[kTrap] == kOlderCall || saved[kTrap] == kNewerCall;
  const bool is_flagged = saved[kTrap] == kOlderCall && (saved[kCondition] & kErrorFlag) != 0;
  StoppedThread stopped{{},
                        is_call ? static_cast<long>(saved[0]) : -1,
                        static_cast<long>(is_flagged ? 0 - saved[kResult] : saved[kResult]),
                        {saved[kFirstArgument], saved[4], saved[5]}};
  pd_frame_from_sample(saved, stopped.top);
  return stopped;
}

bool pd_repeat_call(pid_t thread, const StoppedThread&, Repeat when) {
  const auto set = [&](Register number, Address value) {
    return ptrace(PTRACE_POKEUSER, thread, number * sizeof(Address), value) == 0;
  };
  Registers saved{};
  if (!read_registers(thread, saved)) return false;
  const auto result = static_cast<Address>(when);
  if (saved[kTrap] == kNewerCall) return set(kResult, result);
  return set(kCondition, saved[kCondition] | kErrorFlag) && set(kResult, 0 - result);
}

}  // namespace nfr::os
