// Wraps what only Linux has: signalfd, epoll_pwait, prctl, and syscall, through which programs make the calls
// that their C library has no function for.

#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>

#include <cstdarg>

#include "linux/agent/confinement.hpp"
#include "linux/agent/futex_hook.hpp"
#include "linux/agent/ring_wait.hpp"
#include "posix/agent/alternate_stack.hpp"
#include "posix/agent/exec.hpp"
#include "posix/agent/masked_wait.hpp"
#include "posix/agent/sampling_signal.hpp"
#include "posix/agent/signal_set.hpp"
#include "posix/agent/threads.hpp"

namespace nfr::agent_port {
namespace {

void after_rename(long name) {
  const Thread* thread = current_thread();
  if (thread == nullptr || !owns_agent_state()) return;
  char kept[16] = {};
  for (size_t i = 0; i + 1 < sizeof kept && (kept[i] = reinterpret_cast<const char*>(name)[i]) != '\0';) i++;
  agent::on_thread_name(thread->id, kept);
}

// The program sets an action behind the C library's back.
void before_raw_action(int signal) {
  if (signal == kBorrowedSignal) yield_borrowed_signal();
  if (signal != reserved_signal() || !has_yielded_signal() || !may_make(Calls::kSignals) ||
      !owns_agent_state())
    return;
  stop_all_timers();
  discard_pending_timer_signal();
}

// The kernel runs the timer among the work that it does for the ring while the thread waits, and a signal
// then ends the wait. The reserved signal cannot be blocked for so long, since setuid waits for it.
template <typename Call>
long wait_for_ring(Call call) {
  if (current_thread() == nullptr || has_yielded_signal() || !may_make(Calls::kSignals)) return call();
  const sigset_t sampling = only(kBorrowedSignal);
  sigset_t before;
  change_true_mask(SIG_BLOCK, &sampling, &before);
  const long result = call();
  if (!contains(before, kBorrowedSignal)) change_true_mask(SIG_UNBLOCK, &sampling, nullptr);
  return result;
}

// The child will have no agent of its own, so the recorder has to look for it.
[[gnu::noinline]] void before_raw_clone() {
  const ErrnoKeeper errno_keeper;
  if (agent::is_recording() && may_make(Calls::kProcesses)) wake_recorder();
}

template <typename Pointer>
Pointer* as(long argument) {
  return reinterpret_cast<Pointer*>(argument);
}

// Apart from syscall(), so that the calls which need nothing cost little and leave no frame.
[[gnu::noinline]] long make_watched_call(long number, long a, long b, long c, long d, long e, long f) {
  const auto call = [&] { return libc().syscall(number, a, b, c, d, e, f); };
  switch (number) {
    case SYS_seccomp:
    case SYS_prctl: return confine(number, a, b, c, call);
    case SYS_sigaltstack: return change_alternate_stack(as<stack_t>(a), as<stack_t>(b));
    case SYS_io_uring_setup:
      if (do_signals_harm_ring_users() && may_make(Calls::kSignals) && owns_agent_state()) stop_all_timers();
      return call();
    case SYS_io_uring_enter: return is_ring_wait(c, d) ? wait_for_ring(call) : call();
    case SYS_execve:
      return run_program({as<char>(a)}, as<char*>(c),
                         [&](char* const* variables) { return libc().syscall(number, a, b, variables); });
    case SYS_execveat:
      return run_program(
          {as<char>(b), false, static_cast<int>(a)}, as<char*>(d),
          [&](char* const* variables) { return libc().syscall(number, a, b, c, variables, e); });
    case SYS_rt_sigaction:
      if (b != 0) before_raw_action(static_cast<int>(a));
      return call();
    default:
      const long result = call();
      if (result >= 0) before_collecting(*as<sigset_t>(b));
      return result;
  }
}

}  // namespace
}  // namespace nfr::agent_port

using namespace nfr::agent_port;

NFR_EXPORT int signalfd(int file, const sigset_t* signals, int flags) {
  const int result = libc().signalfd(file, signals, flags);
  if (result >= 0) before_collecting(*signals);
  return result;
}

NFR_EXPORT int epoll_pwait(int file, epoll_event* events, int count, int timeout, const sigset_t* mask) {
  return wait_under(mask, libc().epoll_pwait, file, events, count, timeout, mask);
}

NFR_EXPORT int prctl(int option, ...) {
  va_list list;
  va_start(list, option);
  const long a = va_arg(list, long), b = va_arg(list, long), c = va_arg(list, long), d = va_arg(list, long);
  va_end(list);
  const long result = confine(SYS_prctl, option, a, b, [&] { return libc().prctl(option, a, b, c, d); });
  if (result == 0 && option == PR_SET_NAME) after_rename(a);
  return static_cast<int>(result);
}

NFR_EXPORT long syscall(long number, ...) {
  va_list list;
  va_start(list, number);
  const long a = va_arg(list, long), b = va_arg(list, long), c = va_arg(list, long);
  const long d = va_arg(list, long), e = va_arg(list, long), f = va_arg(list, long);
  va_end(list);
  switch (number) {
    case SYS_seccomp:
    case SYS_prctl:
    case SYS_sigaltstack:
    case SYS_io_uring_setup:
    case SYS_io_uring_enter:
    case SYS_execve:
    case SYS_execveat:
    case SYS_rt_sigaction:
    case SYS_signalfd4: return make_watched_call(number, a, b, c, d, e, f);
    case SYS_futex: return hooked_futex(a, b, c, d, e, f);
    // The child may get another stack, so this must end in the tail call.
    case SYS_clone: before_raw_clone(); [[fallthrough]];
    default: return libc().syscall(number, a, b, c, d, e, f);
  }
}
