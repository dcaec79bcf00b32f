#include "linux/thread_registers.hpp"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "linux/procfs.hpp"
#include "utilities/text.hpp"

namespace nfr::os {

namespace {

constexpr unsigned kSampledPc = 32;
constexpr uint32_t kSupervisorCall = 0xd4000001;

bool is_system_call_at(pid_t thread, Address address) {
  return static_cast<uint32_t>(ptrace(PTRACE_PEEKTEXT, thread, address, 0)) == kSupervisorCall;
}

bool transfer(decltype(PTRACE_GETREGSET) request, pid_t thread, user_regs_struct& registers) {
  iovec area{&registers, sizeof registers};
  return ptrace(request, thread, NT_PRSTATUS, &area) == 0 && area.iov_len == sizeof registers;
}

// The result has replaced it in x0. The kernel has a copy, which it gives out (since 5.3) at what it takes
// for a seccomp stop. Making /proc show it, by setting NT_ARM_SYSTEM_CALL, destroys that copy on newer
// kernels.
std::optional<Address> first_argument(pid_t thread) {
  siginfo_t stop{};
  if (ptrace(PTRACE_GETSIGINFO, thread, 0, &stop) != 0) return std::nullopt;
  siginfo_t relabelled = stop;
  relabelled.si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8;
  if (ptrace(PTRACE_SETSIGINFO, thread, 0, &relabelled) != 0) return std::nullopt;
  __ptrace_syscall_info call{};
  ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof call, &call);
  ptrace(PTRACE_SETSIGINFO, thread, 0, &stop);
  if (call.op != PTRACE_SYSCALL_INFO_SECCOMP) return std::nullopt;
  return call.seccomp.args[0];
}

// Besides the two that the C library keeps for itself.
bool handles_signals(pid_t thread) {
  const std::string status = read_system_file(proc_path(thread, "status"));
  const auto caught = parse_number<uint64_t>(value_of_line(status, "SigCgt").value_or(""), 16);
  return !caught || (*caught & ~(uint64_t{3} << 31)) != 0;
}

}  // namespace

// x0 to x30, sp and pc.
uint64_t pd_sampled_registers() { return (uint64_t{2} << kSampledPc) - 1; }

void pd_frame_from_sample(std::span<const uint64_t> values, Frame& top) {
  std::copy_n(values.begin(), kSampledPc, top.registers);
  top.pc = values[kSampledPc];
}

// By the time of a stop the kernel has forgotten the call, and has stepped back to one that it will repeat.
std::optional<StoppedThread> pd_read_stopped_thread(pid_t thread) {
  user_regs_struct saved{};
  if (!transfer(PTRACE_GETREGSET, thread, saved)) return std::nullopt;
  StoppedThread stopped{{saved.pc}, -1, static_cast<long>(saved.regs[0]), {0, saved.regs[1], saved.regs[2]}};
  *std::ranges::copy(saved.regs, stopped.top.registers).out = saved.sp;
  if (is_system_call_at(thread, saved.pc)) {
    stopped.call = static_cast<long>(saved.regs[8]);
    stopped.result = static_cast<long>(Repeat::kAlways);
  } else if (is_system_call_at(thread, saved.pc - 4)) {
    stopped.call = static_cast<long>(saved.regs[8]);
    const bool may_be_cut_short =
        stopped.result == -EINTR || (stopped.result > 0 && stopped.result % 4096 == 0);
    const auto first = may_be_cut_short ? first_argument(thread) : Address{0};
    if (!first) stopped.call = -1;
    stopped.arguments[0] = first.value_or(0);
  }
  return stopped;
}

// The return from a handler looks the same as that from the call which it interrupted. But a program that has
// handlers has to expect an interrupted call anyway.
bool pd_repeat_call(pid_t thread, const StoppedThread& stopped, Repeat) {
  user_regs_struct saved{};
  if (handles_signals(thread) || !transfer(PTRACE_GETREGSET, thread, saved)) return false;
  saved.regs[0] = stopped.arguments[0];
  saved.pc -= 4;
  return transfer(PTRACE_SETREGSET, thread, saved);
}

}  // namespace nfr::os
