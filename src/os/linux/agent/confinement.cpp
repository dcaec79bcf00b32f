// Watches the program confine itself, and gives up in time whatever its filter would forbid.

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <atomic>
#include <bit>
#include <cstdarg>
#include <span>

#include "linux/agent/seccomp_filter.hpp"
#include "posix/agent/environment.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/signal_actions.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent/threads.hpp"
#include "runtime/cpu_abi.hpp"
#include "runtime/crash_protection.hpp"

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
constexpr long kProcessCalls[] = {
    SYS_getcwd,          SYS_getppid,       WIDE(getuid, 32), WIDE(geteuid, 32),
    WIDE(getgid, 32),    WIDE(getegid, 32), SYS_prlimit64,    SYS_memfd_create,
    WIDE(ftruncate, 64), WIDE(fcntl, 64),   SYS_madvise,      SYS_munmap,
    SYS_socket,          SYS_connect,       SYS_getsockopt,   SYS_sendmsg,
    SYS_close,           SYS_openat,        SYS_read,         SYS_pread64,
    SYS_readlinkat,      SYS_faccessat,     SYS_faccessat2,   SYS_clock_nanosleep};
constexpr std::span<const long> kGroups[] = {kSamplingCalls, kSignalCalls, kThreadCalls, kProcessCalls};
constexpr int kAllGroups = std::size(kGroups);

// How many of the groups are allowed. One figure serves all threads, though a filter may bind only some.
constinit std::atomic<int> g_allowed = kAllGroups;
// The same for a child that shares the agent's memory, which must not change the figure of its parent.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool t_child_confined = false;

uint32_t audit_architecture() {
  return kCpuAbi.elf_machine | (sizeof(long) == 8 ? __AUDIT_ARCH_64BIT : 0) |
         (std::endian::native == std::endian::little ? __AUDIT_ARCH_LE : 0);
}

int groups_allowed_by(const sock_fprog& filter) {
  for (int group = 0; group < kAllGroups; group++) {
    for (const long call : kGroups[group]) {
      if (!filter_allows(filter, audit_architecture(), call)) return group;
    }
  }
  return kAllGroups;
}

void restrict_to(int groups) {
  const ErrnoKeeper errno_keeper;
  if (groups >= g_allowed || recorder_address() == nullptr) return;
  if (!owns_agent_state()) {
    t_child_confined = true;
    return;
  }
  if (groups <= static_cast<int>(Calls::sampling) && may_make(Calls::signals)) stop_all_timers();
  if (groups <= static_cast<int>(Calls::signals) && may_make(Calls::signals)) withdraw_fault_handlers();
  withdraw_invitation();
  g_allowed = groups;
}

void before_filter(long filter) {
  // Programs pass null to ask whether filters exist, and the kernel answers any bad pointer with an error.
  if (filter == 0 || recorder_address() == nullptr) return;
  int groups = kAllGroups;
  ThreadCrashProtection::call(
      [&] { groups = groups_allowed_by(*reinterpret_cast<const sock_fprog*>(filter)); });
  restrict_to(groups);
}

// Strict mode and PR_TSC_SIGSEGV also take away the counter that the clock is read from.
void before_prctl(long option, long first, long second) {
  if (option == PR_SET_SECCOMP && first == SECCOMP_MODE_FILTER) before_filter(second);
  if (option == PR_SET_SECCOMP && first == SECCOMP_MODE_STRICT) restrict_to(0);
  if (option == PR_SET_TSC && first == PR_TSC_SIGSEGV) restrict_to(0);
}

void before_seccomp(long operation, long flags, long filter) {
  if (operation == SECCOMP_SET_MODE_FILTER) before_filter(filter);
  // With flags it is only a probe, which the kernel refuses.
  if (operation == SECCOMP_SET_MODE_STRICT && flags == 0 && filter == 0) restrict_to(0);
}

void after_rename(long name) {
  const Thread* thread = current_thread();
  if (thread == nullptr || !owns_agent_state()) return;
  char kept[16] = {};
  for (size_t i = 0; i + 1 < sizeof kept && (kept[i] = reinterpret_cast<const char*>(name)[i]) != '\0';) i++;
  agent::on_thread_name(thread->id, kept);
}

}  // namespace

bool may_make(Calls calls) {
  if (calls == Calls::processes && t_child_confined && !owns_agent_state()) return false;
  return static_cast<int>(calls) < g_allowed.load(std::memory_order_relaxed);
}

}  // namespace nfr::agent_port

using namespace nfr::agent_port;

NFR_EXPORT int prctl(int option, ...) {
  long arguments[4];
  va_list list;
  va_start(list, option);
  for (long& argument : arguments) argument = va_arg(list, long);
  va_end(list);
  before_prctl(option, static_cast<int>(arguments[0]), arguments[1]);
  const int result = libc().prctl(option, arguments[0], arguments[1], arguments[2], arguments[3]);
  if (result == 0 && option == PR_SET_NAME) after_rename(arguments[0]);
  return result;
}

// The C library has no function for seccomp, so programs and libseccomp come through here.
NFR_EXPORT long syscall(long number, ...) {
  va_list list;
  va_start(list, number);
  const long a = va_arg(list, long), b = va_arg(list, long), c = va_arg(list, long);
  const long d = va_arg(list, long), e = va_arg(list, long), f = va_arg(list, long);
  va_end(list);
  if (number == SYS_seccomp) before_seccomp(static_cast<int>(a), static_cast<int>(b), c);
  if (number == SYS_prctl) before_prctl(static_cast<int>(a), static_cast<int>(b), c);
  return libc().syscall(number, a, b, c, d, e, f);
}
