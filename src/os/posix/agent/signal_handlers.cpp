// The agent's signal handlers. What is not the agent's own goes on to the program, as the system would send
// it.

#include <ucontext.h>

#include "posix/agent/libc.hpp"
#include "posix/agent/signal_actions.hpp"
#include "posix/agent/signal_mask.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent/threads.hpp"
#include "runtime/crash_protection.hpp"

namespace nfr::agent_port {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

constexpr size_t kFaultHandlerStackUse = 1024;

// The program's handler, now due; null if it has none. A plain handler ignores the two further arguments.
Handler take_handler(int signal, const struct sigaction& action) {
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return nullptr;
  if ((action.sa_flags & SA_RESETHAND) != 0) reset_program_action(signal);
  return action.sa_sigaction;
}

// These two return before the program's handler runs, so that it has the stack that it would have had.
[[gnu::noinline]] Handler handle_sampling_signal(const siginfo_t& info, ucontext_t& context) {
  const ErrnoKeeper errno_keeper;
  if (is_timer_signal(info)) {
    if (Thread* thread = current_thread()) {
      agent::on_timer(*thread, ThreadContext{&context}, 1 + static_cast<unsigned>(info.si_overrun));
    }
    return nullptr;
  }
  if (hold_back_if_blocked(info, context.uc_sigmask)) return nullptr;

  struct sigaction action = program_action(kSamplingSignal);
  const Handler handler = take_handler(kSamplingSignal, action);
  if (handler != nullptr && may_make(Calls::signals)) {
    for (int signal = 1; signal < NSIG; signal++) {
      if (sigismember(&context.uc_sigmask, signal) == 1) sigaddset(&action.sa_mask, signal);
    }
    if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&action.sa_mask, kSamplingSignal);
    libc().pthread_sigmask(SIG_SETMASK, &action.sa_mask, nullptr);
  }
  return handler;
}

[[gnu::noinline]] Handler handle_fault_signal(const siginfo_t& info) {
  const bool from_a_fault = info.si_code > 0;
  if (from_a_fault) ThreadCrashProtection::check_crash_protection();
  const ErrnoKeeper errno_keeper;
  const struct sigaction action = program_action(info.si_signo);
  if (action.sa_handler == SIG_DFL) {
    // Pending until this handler returns, so the core dump shows the program's own registers and cause.
    libc().sigaction(info.si_signo, &action, nullptr);
    send_again(info, true);
  }
  return take_handler(info.si_signo, action);
}

bool has_room_for_a_fault(const ucontext_t& context) {
  const auto here = reinterpret_cast<Address>(__builtin_frame_address(0));
  const Address room = here - reinterpret_cast<Address>(context.uc_stack.ss_sp);
  // The signal frame that is there now shows how large the next would be.
  const Address frame = context.uc_stack.ss_size - (reinterpret_cast<Address>(&context) - (here - room));
  return room < context.uc_stack.ss_size && room > frame + kFaultHandlerStackUse;
}

bool system_has_agent_handler(int signal) {
  struct sigaction action {};
  return libc().sigaction(signal, nullptr, &action) == 0 && action.sa_sigaction == on_fault_signal;
}

}  // namespace

void on_sampling_signal(int signal, siginfo_t* info, void* context) {
  if (const Handler handler = handle_sampling_signal(*info, *static_cast<ucontext_t*>(context))) {
    handler(signal, info, context);
  }
}

void on_fault_signal(int signal, siginfo_t* info, void* context) {
  if (const Handler handler = handle_fault_signal(*info)) handler(signal, info, context);
}

bool can_catch_faults(const ThreadContext& context, bool expect_fault) {
  if (!fault_handlers_installed()) return false;
  if (expect_fault && !(system_has_agent_handler(SIGSEGV) && system_has_agent_handler(SIGBUS))) return false;
  const auto blocks_faults = [](const sigset_t& mask) {
    return sigismember(&mask, SIGSEGV) == 1 || sigismember(&mask, SIGBUS) == 1;
  };
  sigset_t signals;
  const auto* interrupted = static_cast<const ucontext_t*>(context.native);
  if (interrupted == nullptr)
    return libc().pthread_sigmask(SIG_BLOCK, nullptr, &signals) == 0 && !blocks_faults(signals);
  if (!has_room_for_a_fault(*interrupted)) return false;
  if (!blocks_faults(interrupted->uc_sigmask)) return true;

  // A fault that is blocked kills. The return from the handler restores the program's mask.
  sigemptyset(&signals);
  sigaddset(&signals, SIGSEGV);
  sigaddset(&signals, SIGBUS);
  return libc().pthread_sigmask(SIG_UNBLOCK, &signals, nullptr) == 0;
}

}  // namespace nfr::agent_port
