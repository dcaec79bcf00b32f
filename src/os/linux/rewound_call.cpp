#include "linux/rewound_call.hpp"

#include <cerrno>
#include <csignal>
#include <utility>

#include "linux/procfs.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

// As the kernel's ptrace_syscall_info, which not every C library declares.
struct StoppedCall {
  uint8_t kind;
  uint32_t architecture;
  uint64_t pc, stack_pointer, number, arguments[6];
};
constexpr auto kGetCall = static_cast<decltype(PTRACE_GETSIGINFO)>(0x420e);
constexpr uint8_t kAtSeccompStop = 3;

bool has_code_at(pid_t thread, Address address, ByteSpan code) {
  const long word = ptrace(PTRACE_PEEKTEXT, thread, address, 0);
  return std::memcmp(&word, code.data(), code.size()) == 0;
}

// The result has replaced it in its register. The kernel has a copy, which it gives out (since 5.3) at what
// it takes for a seccomp stop. Making /proc show it, by setting the call's number, destroys that copy on
// newer kernels.
std::optional<Address> first_argument(pid_t thread) {
  siginfo_t stop{};
  if (ptrace(PTRACE_GETSIGINFO, thread, 0, &stop) != 0) return std::nullopt;
  siginfo_t relabelled = stop;
  relabelled.si_code = SIGTRAP | PTRACE_EVENT_SECCOMP << 8;
  if (ptrace(PTRACE_SETSIGINFO, thread, 0, &relabelled) != 0) return std::nullopt;
  StoppedCall call{};
  ptrace(kGetCall, thread, sizeof call, &call);
  ptrace(PTRACE_SETSIGINFO, thread, 0, &stop);
  if (call.kind != kAtSeccompStop) return std::nullopt;
  return static_cast<Address>(call.arguments[0]);
}

}  // namespace

void find_rewound_call(pid_t thread, ByteSpan call_instruction, long number, StoppedThread& stopped) {
  stopped.call = -1;
  if (has_code_at(thread, stopped.top.pc, call_instruction)) {
    stopped.call = number;
    stopped.arguments[0] =
        static_cast<Address>(std::exchange(stopped.result, static_cast<long>(Repeat::kAlways)));
  } else if (has_code_at(thread, stopped.top.pc - call_instruction.size(), call_instruction)) {
    const bool may_be_cut_short =
        stopped.result == -EINTR || (stopped.result > 0 && stopped.result % 4096 == 0);
    const std::optional<Address> first = may_be_cut_short ? first_argument(thread) : Address{0};
    if (first) stopped.call = number;
    stopped.arguments[0] = first.value_or(0);
  }
}

// The C library keeps two signals for itself.
bool may_step_back(pid_t thread) {
  const std::string status = read_system_file(proc_path(thread, "status"));
  const auto caught = parse_number<uint64_t>(value_of_line(status, "SigCgt").value_or(""), 16);
  return caught && (*caught & ~(uint64_t{3} << 31)) == 0;
}

}  // namespace nfr::os
