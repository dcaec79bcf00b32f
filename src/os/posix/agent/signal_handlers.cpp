// The agent's signal handlers. What is not the agent's own goes on to the program, as the system would send
// it.

#include "posix/agent/signal_handlers.hpp"

#include <unistd.h>

#include <utility>

#include "posix/agent/alternate_stack.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/sampling_signal.hpp"
#include "posix/agent/signal_actions.hpp"
#include "posix/agent/signal_context.hpp"
#include "posix/agent/signal_mask.hpp"
#include "posix/agent/signal_set.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent/threads.hpp"
#include "runtime/host/crash_protection.hpp"

namespace nfr::agent_port {
namespace {

// Systems number the codes of what a process has sent either from 0 down, or from SI_USER up.
bool is_fault(const siginfo_t& info) { return info.si_code > 0 && (SI_USER <= 0 || info.si_code < SI_USER); }

// The program's handler, now due; null if it has none. A plain handler ignores the two further arguments.
FullHandler take_handler(int signal, const struct sigaction& action) {
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return nullptr;
  if ((action.sa_flags & SA_RESETHAND) != 0) reset_program_action(signal);
  return action.sa_sigaction;
}

// `periods` is 0 for a timer of the recorder's.
void take_sample(Thread& thread, unsigned periods, void* context) {
  run_with_room(alternate_stack_in(context), [&] {
    const bool is_own = periods != 0;
    agent::on_timer(thread, ThreadContext{context},
                    is_own ? place_of_tick(context) : SampleOrigin::kRecorderTimer, periods);
    // The handler that it was done for has ended, since such a handler blocks samples.
    if (std::exchange(thread.has_stepped_aside, false)) step_in_front(SIGABRT);
    resume_interrupted_wait(thread, context);
  });
}

[[gnu::noinline]] FullHandler handle_own_signal(const siginfo_t& info, void* context) {
  if (hold_back_if_blocked(info, mask_in(context))) return nullptr;
  struct sigaction action = program_action(kBorrowedSignal);
  const FullHandler handler = take_handler(kBorrowedSignal, action);
  if (handler != nullptr && may_make(Calls::kSignals)) {
    for (int signal = 1; signal <= kLastSignal; signal++) {
      if (contains(mask_in(context), signal)) set_member(action.sa_mask, signal, true);
    }
    if ((action.sa_flags & SA_NODEFER) == 0) set_member(action.sa_mask, kBorrowedSignal, true);
    set_member(action.sa_mask, reserved_signal(), is_cramped(alternate_stack_in(context)));
    set_system_mask(action.sa_mask, nullptr);
  }
  return handler;
}

// This and handle_fault_signal return before the program's handler runs, so that it has the stack that it
// would have had.
[[gnu::noinline]] FullHandler handle_sampling_signal(const siginfo_t& info, void* context) {
  const ErrnoKeeper errno_keeper;
  if (!is_timer_signal(info))
    return info.si_signo == kBorrowedSignal ? handle_own_signal(info, context) : reserved_signal_handler();
  const unsigned periods = is_own_timer_signal(info) ? take_timer_periods(info) : 0;
  Thread* thread = current_thread();
  if (thread == nullptr) return nullptr;
  if (contains(mask_in(context), info.si_signo)) thread->was_sample_let_in = true;
  if (periods != 0 || is_recorder_signal(info)) take_sample(*thread, periods, context);
  return nullptr;
}

// A crash handler on an alternate stack that ends in abort or raise hides the stack that crashed. The context
// that it was given still lies above.
void* context_of_handled_fault(const stack_t& stack, const void* here) {
  const Thread* thread = current_thread();
  const bool is_nested = thread != nullptr && lies_on(stack, here) && thread->handled_fault > here &&
                         lies_on(stack, thread->handled_fault);
  return is_nested ? thread->handled_fault : nullptr;
}

[[gnu::noinline]] void record_crash(const stack_t& stack, void* context, int signal, int code,
                                    Address address) {
  if (!owns_agent_state()) return;
  const SignalsBlocked blocked;
  run_with_room(stack, [&] {
    Thread* thread = current_thread();
    AgentThread unknown{current_thread_id()};
    agent::on_crash(thread != nullptr ? *thread : unknown, ThreadContext{context}, signal, code, address);
  });
}

[[gnu::noinline]] FullHandler handle_fault_signal(const siginfo_t& info, void* context) {
  const int signal = info.si_signo;
  if (is_fault(info) && (signal == SIGSEGV || signal == SIGBUS))
    ThreadCrashProtection::check_crash_protection();
  const ErrnoKeeper errno_keeper;
  const struct sigaction action = program_action(signal);
  const stack_t stack = alternate_stack_in(context);
  // When a handler returns to abort(), that ends the program where no wrapper sees it.
  const bool is_abort = signal == SIGABRT && !is_fault(info) && info.si_pid == getpid();
  if (action.sa_handler == SIG_DFL || is_abort) {
    void* const outer = context_of_handled_fault(stack, context);
    record_crash(stack, outer != nullptr ? outer : context, signal, info.si_code,
                 is_fault(info) ? reinterpret_cast<Address>(info.si_addr) : 0);
  }
  if (action.sa_handler == SIG_DFL) {
    // Pending until this handler returns, so the core dump shows the program's own registers and cause.
    libc().sigaction(signal, &action, nullptr);
    send_again(info, true);
  } else if (Thread* thread = current_thread()) {
    thread->handled_fault = context;
    // Without the agent an abort takes no signal frame, and the C library aborts where no wrapper sees it.
    if (is_cramped(stack) && !std::exchange(thread->has_stepped_aside, true)) step_aside(SIGABRT);
  }
  return take_handler(signal, action);
}

// Where the agent's handler might not fit, the crash is recorded without one.
[[gnu::noinline]] void before_raising(int signal) {
  if (signal == kBorrowedSignal || !is_guarded(signal) || program_action(signal).sa_handler != SIG_DFL)
    return;
  const ErrnoKeeper errno_keeper;
  const Thread* thread = current_thread();
  stack_t stack{};
  if (thread != nullptr && thread->handled_fault != nullptr) libc().sigaltstack(nullptr, &stack);
  if (void* fault = is_cramped(stack) ? context_of_handled_fault(stack, &stack) : nullptr) {
    record_crash(stack, fault, signal, raised_signal_code(), 0);
    step_aside(signal);
  } else {
    step_in_front(signal);
  }
}

bool system_has_agent_handler(int signal) {
  struct sigaction action {};
  return libc().sigaction(signal, nullptr, &action) == 0 && action.sa_sigaction == on_fault_signal;
}

}  // namespace

NFR_REALIGNS_STACK void on_sampling_signal(int signal, siginfo_t* info, void* context) {
  if (const FullHandler handler = handle_sampling_signal(*info, context)) handler(signal, info, context);
}

NFR_REALIGNS_STACK void on_fault_signal(int signal, siginfo_t* info, void* context) {
  if (const FullHandler handler = handle_fault_signal(*info, context)) handler(signal, info, context);
}

bool can_catch_faults(const ThreadContext& context, bool expect_fault) {
  if (!fault_handlers_installed()) return false;
  if (expect_fault && !(system_has_agent_handler(SIGSEGV) && system_has_agent_handler(SIGBUS))) return false;
  const auto blocks_faults = [](const sigset_t& mask) {
    return contains(mask, SIGSEGV) || contains(mask, SIGBUS);
  };
  sigset_t signals{};
  if (context.native == nullptr)
    return change_true_mask(SIG_BLOCK, nullptr, &signals) == 0 && !blocks_faults(signals);
  if (!blocks_faults(mask_in(context.native))) return true;

  // A fault that is blocked kills. The return from the handler restores the program's mask.
  set_member(signals, SIGSEGV, true);
  set_member(signals, SIGBUS, true);
  return change_true_mask(SIG_UNBLOCK, &signals, nullptr) == 0;
}

}  // namespace nfr::agent_port

using namespace nfr::agent_port;

// These two end in tail calls, which keeps the agent out of the program's stacks. A function that is declared
// not to return gets none, hence the other name.
NFR_EXPORT void abort_wrapper() __asm__("abort");
NFR_EXPORT void abort_wrapper() {
  before_raising(SIGABRT);
  libc().abort();
}

NFR_EXPORT int raise(int signal) {
  before_raising(signal);
  return libc().raise(signal);
}
