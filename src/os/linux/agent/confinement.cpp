#include "linux/agent/confinement.hpp"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <atomic>
#include <bit>
#include <span>

#include "linux/agent/seccomp_filter.hpp"
#include "posix/agent/environment.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/recorder_timers.hpp"
#include "posix/agent/sampling_signal.hpp"
#include "posix/agent/signal_actions.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent/threads.hpp"
#include "runtime/cpu/cpu_abi.hpp"
#include "runtime/host/crash_protection.hpp"

namespace nfr::agent_port {
namespace {

// A 32-bit CPU has wider forms of some calls, and the C library takes those.
#ifdef SYS_mmap2
#define WIDE(call, suffix) SYS_##call##suffix
#else
#define WIDE(call, suffix) SYS_##call
#endif

// In the order of Calls. The agent keeps to functions that make the same call in every C library.
constexpr long kSamplingCalls[] = {SYS_rt_sigreturn};
constexpr long kSignalCalls[] = {
    SYS_rt_sigaction,  SYS_rt_sigprocmask,  SYS_sigaltstack,       SYS_getpid,      SYS_gettid,
    SYS_timer_settime, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo, SYS_timer_delete};
constexpr long kThreadCalls[] = {WIDE(mmap, 2),    SYS_mprotect, SYS_futex,
                                 SYS_timer_create, SYS_prctl,    SYS_getrusage};
constexpr long kProcessCalls[] = {SYS_getcwd,          SYS_getppid,       WIDE(getuid, 32), WIDE(geteuid, 32),
                                  WIDE(getgid, 32),    WIDE(getegid, 32), SYS_prlimit64,    SYS_memfd_create,
                                  WIDE(ftruncate, 64), WIDE(fcntl, 64),   SYS_madvise,      SYS_munmap,
                                  SYS_socket,          SYS_connect,       SYS_getsockopt,   SYS_sendmsg,
                                  SYS_close,           SYS_openat,        SYS_read,         SYS_readlinkat,
                                  SYS_clock_nanosleep};
// The next program's agent will not know of the filter, so all that it may ask for is here.
constexpr long kProgramCalls[] = {SYS_faccessat, SYS_faccessat2, SYS_pread64,     SYS_clone,  SYS_exit,
                                  SYS_wait4,     SYS_tgkill,     SYS_sched_yield, SYS_mincore};
constexpr long kResidencyCalls[] = {SYS_mincore};
constexpr long kReleaseCalls[] = {WIDE(mmap, 2), SYS_munmap, SYS_madvise};
constexpr long kLockingCalls[] = {SYS_mlock, SYS_mlock2, SYS_munlock,  SYS_openat,
                                  SYS_read,  SYS_close,  SYS_prlimit64};
constexpr long kEventCalls[] = {
#ifdef SYS_ipc
    SYS_ipc,
#endif
    SYS_shmget,    SYS_shmat,  SYS_shmctl, SYS_madvise, WIDE(geteuid, 32),    SYS_prctl,
    SYS_prlimit64, SYS_openat, SYS_read,   SYS_close,   SYS_sched_getaffinity};
constexpr long kProbeCalls[] = {SYS_memfd_create, SYS_write, WIDE(mmap, 2), SYS_mprotect};
constexpr long kDescriptorCalls[] = {WIDE(fstat, 64)};
constexpr long kNameCalls[] = {SYS_readlinkat, SYS_getpeername, SYS_getsockname};
constexpr std::span<const long> kGroups[] = {kSamplingCalls, kSignalCalls,    kThreadCalls,     kProcessCalls,
                                             kProgramCalls,  kResidencyCalls, kReleaseCalls,    kLockingCalls,
                                             kEventCalls,    kProbeCalls,     kDescriptorCalls, kNameCalls};

// A bit for each group.
using Groups = uint32_t;
constexpr Groups bit(Calls calls) { return 1U << static_cast<int>(calls); }
constexpr Groups kAllGroups = (1U << std::size(kGroups)) - 1;
constexpr Groups kDependentGroups = 2 * bit(Calls::kPrograms) - 1;

// One set serves all threads, though a filter may bind only some.
constinit std::atomic<Groups> g_forbidden;
// The same for a child that shares the agent's memory, which must not change the set of its parent.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool t_child_confined = false;

uint32_t audit_architecture() {
  return kCpuAbi.elf_machine | (sizeof(long) == 8 ? __AUDIT_ARCH_64BIT : 0) |
         (std::endian::native == std::endian::little ? __AUDIT_ARCH_LE : 0);
}

Groups groups_forbidden_by(long filter) {
  Groups forbidden = 0;
  for (size_t group = 0; group < std::size(kGroups); group++) {
    for (const long call : kGroups[group]) {
      if (!filter_allows(*reinterpret_cast<const sock_fprog*>(filter), audit_architecture(), call))
        forbidden |= 1U << group;
    }
  }
  // With the lowest of them go all that need it.
  return forbidden | (-(forbidden & -forbidden) & kDependentGroups);
}

void give_up(Groups groups) {
  const ErrnoKeeper errno_keeper;
  const Groups lost = groups & ~g_forbidden;
  if (lost == 0) return;
  if (!owns_agent_state()) {
    t_child_confined = t_child_confined || (lost & bit(Calls::kPrograms)) != 0;
    return;
  }
  // Afterwards it could not ask the recorder for that.
  if ((lost & bit(Calls::kProcesses)) != 0) dismiss_recorder_timers();
  if ((lost & bit(Calls::kSampling)) != 0 && may_make(Calls::kSignals)) stop_all_timers();
  // The program may yet want the signal, when the timers can no longer move.
  if ((lost & bit(Calls::kThreads)) != 0) yield_borrowed_signal();
  if ((lost & bit(Calls::kSignals)) != 0) withdraw_fault_handlers();
  if ((lost & bit(Calls::kPrograms)) != 0) withdraw_invitation();
  g_forbidden |= groups;
}

struct Confinement {
  // Strict mode and PR_TSC_SIGSEGV also take away the counter that the clock is read from.
  bool forbids_all;
  // Programs pass null to ask whether filters exist.
  long filter;
};

Confinement confinement_by(long system_call, int option, long second, long third) {
  const auto mode = static_cast<int>(second);
  if (system_call == SYS_seccomp) {
    // With flags, strict mode is only a probe, which the kernel refuses.
    return {option == SECCOMP_SET_MODE_STRICT && mode == 0 && third == 0,
            option == SECCOMP_SET_MODE_FILTER ? third : 0};
  }
  return {(option == PR_SET_SECCOMP && mode == SECCOMP_MODE_STRICT) ||
              (option == PR_SET_TSC && mode == PR_TSC_SIGSEGV),
          option == PR_SET_SECCOMP && mode == SECCOMP_MODE_FILTER ? third : 0};
}

}  // namespace

// The kernel answers a bad pointer with an error. Without a recorder there is no crash protection, but
// neither is there anything to stop in time, so the filter is read once the kernel has taken it.
long confine(long system_call, long first, long second, long third, long (*call)(void*), void* argument) {
  const Confinement wanted = confinement_by(system_call, static_cast<int>(first), second, third);
  if (!wanted.forbids_all && wanted.filter == 0) return call(argument);
  Groups groups = wanted.forbids_all ? kAllGroups : 0;
  const auto read_filter = [&] { groups = groups_forbidden_by(wanted.filter); };
  if (recorder_address() != nullptr) {
    if (wanted.filter != 0) ThreadCrashProtection::call(read_filter);
    give_up(groups);
    return call(argument);
  }
  const long result = call(argument);
  if (result >= 0 && wanted.filter != 0) read_filter();
  if (result >= 0) g_forbidden |= groups;
  return result;
}

bool may_make(Calls calls) {
  const bool starts_another = calls == Calls::kProcesses || calls == Calls::kPrograms;
  if (starts_another && t_child_confined && !owns_agent_state()) return false;
  return (g_forbidden.load(std::memory_order_relaxed) & bit(calls)) == 0;
}

void forbid(Calls calls) { g_forbidden |= bit(calls); }

}  // namespace nfr::agent_port
