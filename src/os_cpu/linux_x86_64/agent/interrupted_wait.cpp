// liburing waits by a system call in its own assembly, which a sample can end with EINTR. The signal frame
// holds the call's arguments but not its number, so they must tell.

#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "linux/agent/ring_wait.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/signal_actions.hpp"
#include "posix/agent/threads.hpp"

namespace nfr::agent_port {
namespace {

constexpr int kSystemCallInstructionSize = 2;
constexpr uint32_t kMaxRingEntries = 1 << 16;
constexpr uint32_t kRingFlagsInUse = 0xff;
constexpr int kMaxBackOff = 12;

// The instruction leaves the address behind it in rcx.
bool has_failed_with_eintr(const greg_t* registers) {
  return registers[REG_RAX] == -EINTR && registers[REG_RCX] == registers[REG_RIP];
}

bool is_ring(uint32_t descriptor, uint32_t flags) {
  if ((flags & kRingIsRegistered) != 0)
    return libc().syscall(SYS_io_uring_enter, descriptor, 0, 0, kRingIsRegistered, 0, 0) == 0;
  constexpr char kDirectory[] = "/proc/thread-self/fd/";
  constexpr char kRing[] = "anon_inode:[io_uring]";
  char path[sizeof kDirectory + 10] = {};
  char* start = std::end(path) - 1;
  do *--start = static_cast<char>('0' + descriptor % 10);
  while ((descriptor /= 10) != 0);
  start = std::copy_backward(kDirectory, std::end(kDirectory) - 1, start);
  char target[sizeof kRing] = {};
  return may_make(Calls::kProcesses) && readlinkat(AT_FDCWD, start, target, sizeof target) > 0 &&
         std::memcmp(target, kRing, sizeof kRing) == 0;
}

bool was_ring_wait(const greg_t* registers) {
  const auto completions = static_cast<uint32_t>(registers[REG_RDX]);
  const auto flags = static_cast<uint32_t>(registers[REG_R10]);
  return is_ring_wait(completions, flags) && completions <= kMaxRingEntries && flags <= kRingFlagsInUse &&
         static_cast<uint32_t>(registers[REG_RSI]) <= kMaxRingEntries &&
         is_ring(static_cast<uint32_t>(registers[REG_RDI]), flags);
}

}  // namespace

bool do_signals_harm_ring_users() { return false; }

// If the program has handlers, the error may be theirs, with the sample only coming on top.
void resume_interrupted_wait(Thread& thread, void* context) {
  greg_t* const registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const int repeated = std::exchange(thread.repeated_waits, 0);
  if (!has_failed_with_eintr(registers) || program_handles_signals() || !was_ring_wait(registers)) return;
  registers[REG_RAX] = SYS_io_uring_enter;
  registers[REG_RIP] -= kSystemCallInstructionSize;
  if ((registers[REG_R10] & kRingHasExtendedArgument) == 0) return;
  // Its timeout starts again, so samples must become rare enough to let it expire.
  thread.repeated_waits = std::min(repeated + 1, kMaxBackOff);
  if (repeated > 1) set_timer(thread, thread.interval << (repeated - 1), thread.interval);
}

}  // namespace nfr::agent_port
