// The agent's signal handlers. What is not the agent's own goes on to the program, as the system would send
// it.

#include <unistd.h>

#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/signal_actions.hpp"
#include "posix/agent/signal_context.hpp"
#include "posix/agent/signal_mask.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent/threads.hpp"
#include "runtime/crash_protection.hpp"

namespace nfr::agent_port {
namespace {

using Handler = void (*)(int, siginfo_t*, void*);

constexpr size_t kFaultHandlerStackUse = 1024;

constexpr size_t kCaptureStackUse = 1536;

bool lies_on(const stack_t& stack, const void* address) {
  return reinterpret_cast<Address>(address) - reinterpret_cast<Address>(stack.ss_sp) < stack.ss_size;
}

// For a handler that may be running on a small alternate stack.
bool has_room(const void* context, size_t bytes) {
  const void* here = __builtin_frame_address(0);
  return !lies_on(alternate_stack_in(context), here) ||
         reinterpret_cast<Address>(here) - reinterpret_cast<Address>(alternate_stack_in(context).ss_sp) >
             bytes;
}

// The program's handler, now due; null if it has none. A plain handler ignores the two further arguments.
Handler take_handler(int signal, const struct sigaction& action) {
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return nullptr;
  if ((action.sa_flags & SA_RESETHAND) != 0) reset_program_action(signal);
  return action.sa_sigaction;
}

// These two return before the program's handler runs, so that it has the stack that it would have had.
[[gnu::noinline]] Handler handle_sampling_signal(const siginfo_t& info, void* context) {
  const ErrnoKeeper errno_keeper;
  if (is_timer_signal(info)) {
    if (Thread* thread = current_thread()) {
      agent::on_timer(*thread, ThreadContext{context}, 1 + static_cast<unsigned>(info.si_overrun));
    }
    return nullptr;
  }
  if (hold_back_if_blocked(info, mask_in(context))) return nullptr;

  struct sigaction action = program_action(kSamplingSignal);
  const Handler handler = take_handler(kSamplingSignal, action);
  if (handler != nullptr && may_make(Calls::signals)) {
    for (int signal = 1; signal < NSIG; signal++) {
      if (sigismember(&mask_in(context), signal) == 1) sigaddset(&action.sa_mask, signal);
    }
    if ((action.sa_flags & SA_NODEFER) == 0) sigaddset(&action.sa_mask, kSamplingSignal);
    libc().pthread_sigmask(SIG_SETMASK, &action.sa_mask, nullptr);
  }
  return handler;
}

// A crash handler on an alternate stack that ends in abort or raise hides the stack that crashed. The context
// that it was given still lies above.
const void* context_of_crash(const Thread* thread, const void* context) {
  const bool is_nested = thread != nullptr && lies_on(alternate_stack_in(context), context) &&
                         thread->handled_fault > context &&
                         lies_on(alternate_stack_in(context), thread->handled_fault);
  return is_nested ? thread->handled_fault : context;
}

void record_crash(const siginfo_t& info, void* context) {
  if (!owns_agent_state()) return;
  sigset_t mask;
  sigfillset(&mask);
  sigdelset(&mask, SIGSEGV);
  sigdelset(&mask, SIGBUS);
  const sigset_t all_but_faults = mask;
  libc().pthread_sigmask(SIG_SETMASK, &all_but_faults, &mask);
  Thread* thread = current_thread();
  AgentThread unknown{current_thread_id()};
  const Address address = info.si_code > 0 ? reinterpret_cast<Address>(info.si_addr) : 0;
  agent::on_crash(thread != nullptr ? *thread : unknown,
                  ThreadContext{const_cast<void*>(context_of_crash(thread, context))}, info.si_signo,
                  info.si_code, address);
  libc().pthread_sigmask(SIG_SETMASK, &mask, nullptr);
}

[[gnu::noinline]] Handler handle_fault_signal(const siginfo_t& info, void* context) {
  const int signal = info.si_signo;
  if (info.si_code > 0 && (signal == SIGSEGV || signal == SIGBUS))
    ThreadCrashProtection::check_crash_protection();
  const ErrnoKeeper errno_keeper;
  const struct sigaction action = program_action(signal);
  // When a handler returns to abort(), that ends the program where no wrapper sees it.
  const bool is_abort = signal == SIGABRT && info.si_code <= 0 && info.si_pid == getpid();
  if ((action.sa_handler == SIG_DFL || is_abort) && has_room(context, kCaptureStackUse))
    record_crash(info, context);
  if (action.sa_handler == SIG_DFL) {
    // Pending until this handler returns, so the core dump shows the program's own registers and cause.
    libc().sigaction(signal, &action, nullptr);
    send_again(info, true);
  } else if (Thread* thread = current_thread()) {
    thread->handled_fault = context;
  }
  return take_handler(signal, action);
}

bool system_has_agent_handler(int signal) {
  struct sigaction action {};
  return libc().sigaction(signal, nullptr, &action) == 0 && action.sa_sigaction == on_fault_signal;
}

}  // namespace

void on_sampling_signal(int signal, siginfo_t* info, void* context) {
  if (const Handler handler = handle_sampling_signal(*info, context)) {
    handler(signal, info, context);
  }
}

void on_fault_signal(int signal, siginfo_t* info, void* context) {
  if (const Handler handler = handle_fault_signal(*info, context)) handler(signal, info, context);
}

bool can_catch_faults(const ThreadContext& context, bool expect_fault) {
  if (!fault_handlers_installed()) return false;
  if (expect_fault && !(system_has_agent_handler(SIGSEGV) && system_has_agent_handler(SIGBUS))) return false;
  const auto blocks_faults = [](const sigset_t& mask) {
    return sigismember(&mask, SIGSEGV) == 1 || sigismember(&mask, SIGBUS) == 1;
  };
  sigset_t signals;
  void* const interrupted = context.native;
  if (interrupted == nullptr)
    return libc().pthread_sigmask(SIG_BLOCK, nullptr, &signals) == 0 && !blocks_faults(signals);
  if (!has_room(interrupted, signal_frame_size() + kFaultHandlerStackUse)) return false;
  if (!blocks_faults(mask_in(interrupted))) return true;

  // A fault that is blocked kills. The return from the handler restores the program's mask.
  sigemptyset(&signals);
  sigaddset(&signals, SIGSEGV);
  sigaddset(&signals, SIGBUS);
  return libc().pthread_sigmask(SIG_UNBLOCK, &signals, nullptr) == 0;
}

}  // namespace nfr::agent_port
