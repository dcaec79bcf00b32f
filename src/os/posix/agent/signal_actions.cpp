// Wraps the calls that set signal actions. The program reads back what it set, while the system holds the
// agent's handlers for the borrowed signal and the faults.

#include "posix/agent/signal_actions.hpp"

#include <algorithm>
#include <atomic>

#include "posix/agent/alternate_stack.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/sampling_signal.hpp"
#include "posix/agent/signal_handlers.hpp"
#include "posix/agent/signal_set.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

// A handler reads an action while another thread may set one, so each goes into a fresh place.
class Guard {
 public:
  constexpr explicit Guard(int guarded) : signal(guarded) {}

  struct sigaction load() const {
    return versions_[current_.load(std::memory_order_acquire)];
  }

  void store(const struct sigaction& action) {
    const unsigned place = written_.fetch_add(1) % kVersions;
    versions_[place] = action;
    current_.store(place, std::memory_order_release);
  }

  const int signal;
  ExchangedFlag active = false;

 private:
  static constexpr unsigned kVersions = 4;

  struct sigaction versions_[kVersions] = {};
  std::atomic<unsigned> written_ = 0;
  std::atomic<unsigned> current_ = 0;
};

constinit Guard g_guards[] = {Guard(kBorrowedSignal), Guard(SIGSEGV), Guard(SIGBUS),
                              Guard(SIGILL),          Guard(SIGFPE),  Guard(SIGABRT)};

// How the system's mask for a handler of the program's differs from what the program set.
struct MaskChange {
  bool flips_borrowed : 1;
  bool flips_reserved : 1;
  // It may have to differ later.
  bool is_watched : 1;

  bool operator==(const MaskChange&) const = default;
  void apply(sigset_t& mask) const {
    if (flips_borrowed) set_member(mask, kBorrowedSignal, !contains(mask, kBorrowedSignal));
    if (flips_reserved) set_member(mask, reserved_signal(), !contains(mask, reserved_signal()));
  }
};

// For the signals without a guard.
constinit std::atomic<MaskChange> g_mask_changes[NSIG];
constinit std::atomic<bool> g_program_handles_signals;
constinit std::atomic<bool> g_has_stepped_aside;

// The last one for a signal that has none.
Guard& guard_of(int signal) {
  return *std::find_if(g_guards, std::end(g_guards) - 1,
                       [&](const Guard& guard) { return guard.signal == signal; });
}

bool has_handler(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

// A handler on an alternate stack is shielded from samples, since two signal frames may not fit there. One
// with SA_NODEFER may leave by longjmp, and would keep the shield, so it gets one only where a stack is
// small. Any other handler that blocks all signals is opened to samples, as in signal_mask.cpp.
MaskChange mask_change_for(const struct sigaction& action) {
  if (!has_handler(action)) return {};
  const bool blocks = contains(action.sa_mask, sampling_signal());
  const bool is_on_stack = (action.sa_flags & SA_ONSTACK) != 0;
  const bool is_shielded = is_on_stack && ((action.sa_flags & SA_NODEFER) == 0 || has_seen_small_stack());
  const bool is_opened = !is_on_stack && !has_yielded_signal() && contains(action.sa_mask, unused_signal());
  const bool flips = blocks ? is_opened : is_shielded;
  return {flips && !has_yielded_signal(), flips && has_yielded_signal(), flips || is_on_stack};
}

struct sigaction system_action(int signal, const struct sigaction& program) {
  struct sigaction action = program;
  if (program.sa_handler == SIG_IGN) return action;
  if (signal == kBorrowedSignal) {
    action.sa_sigaction = on_sampling_signal;
    action.sa_flags = SA_SIGINFO | (has_handler(program) ? program.sa_flags & (SA_RESTART | SA_ONSTACK)
                                                         : SA_RESTART | SA_ONSTACK);
    action.sa_mask = all_but_memory_faults();
  } else {
    mask_change_for(program).apply(action.sa_mask);
    action.sa_sigaction = on_fault_signal;
    action.sa_flags = SA_SIGINFO | (has_handler(program) ? program.sa_flags & ~SA_RESETHAND : SA_ONSTACK);
    if (!has_handler(program)) action.sa_mask = all_but_memory_faults();
  }
  return action;
}

int set_guarded_action(Guard& guard, const struct sigaction& program, struct sigaction* old) {
  if (guard.signal == kBorrowedSignal && program.sa_handler != SIG_DFL) yield_borrowed_signal();
  const struct sigaction action = system_action(guard.signal, program);
  guard.store(program);
  return libc().sigaction(guard.signal, &action, old);
}

int change_guarded_action(Guard& guard, const struct sigaction* wanted, struct sigaction* old) {
  const struct sigaction believed = guard.load();
  struct sigaction system {};
  const int result = wanted != nullptr && owns_agent_state()
                         ? set_guarded_action(guard, *wanted, &system)
                         : libc().sigaction(guard.signal, wanted, &system);
  const bool is_agents = system.sa_sigaction == on_sampling_signal || system.sa_sigaction == on_fault_signal;
  if (result == 0 && old != nullptr) *old = is_agents ? believed : system;
  return result;
}

void note_handler(int signal, SignalHandler handler) {
  const bool is_fault = signal != kBorrowedSignal && guard_of(signal).signal == signal;
  if (!is_fault && handler != SIG_DFL && handler != SIG_IGN) g_program_handles_signals = true;
}

int change_action(int signal, const struct sigaction* wanted, struct sigaction* old) {
  if (wanted != nullptr) note_handler(signal, wanted->sa_handler);
  if (is_guarded(signal)) return change_guarded_action(guard_of(signal), wanted, old);
  if (!is_guarded(kBorrowedSignal) || signal <= 0 || signal >= NSIG)
    return libc().sigaction(signal, wanted, old);

  const MaskChange before = g_mask_changes[signal];
  MaskChange change = wanted != nullptr ? mask_change_for(*wanted) : before;
  const bool remember = change != before && owns_agent_state();
  if (change != before && !remember) change = {};
  struct sigaction adjusted {};
  if (wanted != nullptr) {
    adjusted = *wanted;
    change.apply(adjusted.sa_mask);
  }
  if (libc().sigaction(signal, wanted != nullptr ? &adjusted : nullptr, old) != 0) return -1;
  if (remember) g_mask_changes[signal] = change;
  if (old != nullptr) before.apply(old->sa_mask);
  return 0;
}

// `unguarded` is the C library's function, which reaches the system without passing sigaction above.
SignalHandler change_handler(int signal, SignalHandler handler, int flags,
                             SignalHandler (*unguarded)(int, SignalHandler)) {
  if (!is_guarded(signal) || handler == SIG_ERR) {
    note_handler(signal, handler);
    if (signal > 0 && signal < NSIG && g_mask_changes[signal].load().is_watched && owns_agent_state())
      g_mask_changes[signal] = MaskChange{};
    return unguarded(signal, handler);
  }
  struct sigaction action {};
  struct sigaction old {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  if (flags == SA_RESTART) sigaddset(&action.sa_mask, signal);
  return change_action(signal, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

}  // namespace

bool is_guarded(int signal) { return guard_of(signal).signal == signal && guard_of(signal).active; }

bool program_handles_signals() { return g_program_handles_signals; }

struct sigaction program_action(int signal) {
  return guard_of(signal).load();
}

void reset_program_action(int signal) {
  struct sigaction action = program_action(signal);
  action.sa_handler = SIG_DFL;
  if (may_make(Calls::kSignals)) {
    change_guarded_action(guard_of(signal), &action, nullptr);
  } else {
    guard_of(signal).store(action);
  }
}

void step_aside(int signal) {
  const struct sigaction program = program_action(signal);
  if (!is_guarded(signal) || program.sa_handler != SIG_DFL) return;
  g_has_stepped_aside = true;
  libc().sigaction(signal, &program, nullptr);
}

void step_in_front(int signal) {
  const struct sigaction program = program_action(signal);
  if (g_has_stepped_aside && is_guarded(signal) && program.sa_handler == SIG_DFL)
    set_guarded_action(guard_of(signal), program, nullptr);
}

bool fault_handlers_installed() {
  return is_guarded(SIGSEGV) && program_action(SIGSEGV).sa_handler != SIG_IGN &&
         program_action(SIGBUS).sa_handler != SIG_IGN;
}

void install_signal_handlers() {
  for (Guard& guard : g_guards) {
    struct sigaction program {};
    if (libc().sigaction(guard.signal, nullptr, &program) != 0) continue;
    // The reserved signal takes its action from here, should the program have one of its own already.
    if (guard.signal == kBorrowedSignal && program.sa_handler != SIG_DFL)
      set_guarded_action(guard, {}, nullptr);
    guard.active = set_guarded_action(guard, program, nullptr) == 0;
  }
}

void refresh_handler_masks() {
  for (int signal = 1; signal < NSIG; signal++) {
    const bool is_watched = is_guarded(signal)
                                ? signal != kBorrowedSignal && has_handler(program_action(signal))
                                : g_mask_changes[signal].load().is_watched;
    struct sigaction program {};
    if (is_watched && change_action(signal, nullptr, &program) == 0) change_action(signal, &program, nullptr);
  }
}

void withdraw_fault_handlers() {
  for (Guard& guard : g_guards) {
    if (guard.signal == kBorrowedSignal || !guard.active.exchange(false)) continue;
    const struct sigaction program = guard.load();
    change_action(guard.signal, &program, nullptr);
  }
}

}  // namespace nfr::agent_port

using namespace nfr::agent_port;

NFR_EXPORT int sigaction(int signal, const struct sigaction* wanted, struct sigaction* old) {
  return change_action(signal, wanted, old);
}

NFR_EXPORT SignalHandler signal(int signal, SignalHandler handler) {
  return change_handler(signal, handler, SA_RESTART, libc().signal);
}

NFR_EXPORT SignalHandler bsd_signal(int signal, SignalHandler handler) {
  return change_handler(signal, handler, SA_RESTART, libc().signal);
}

NFR_EXPORT SignalHandler sysv_signal(int signal, SignalHandler handler) {
  return change_handler(signal, handler, static_cast<int>(SA_RESETHAND | SA_NODEFER), libc().sysv_signal);
}

// What signal() is in a program compiled as strict ISO C.
NFR_EXPORT SignalHandler __sysv_signal(int signal, SignalHandler handler) {
  return change_handler(signal, handler, static_cast<int>(SA_RESETHAND | SA_NODEFER), libc().sysv_signal);
}

NFR_EXPORT SignalHandler sigset(int signal, SignalHandler handler) {
  if (!is_guarded(signal)) return change_handler(signal, handler, 0, libc().sigset);
  sigset_t only;
  sigset_t before;
  sigemptyset(&only);
  sigaddset(&only, signal);
  const bool hold = handler == SIG_HOLD;
  const SignalHandler old =
      hold ? program_action(signal).sa_handler : change_handler(signal, handler, 0, libc().sigset);
  pthread_sigmask(hold ? SIG_BLOCK : SIG_UNBLOCK, &only, &before);
  return sigismember(&before, signal) == 1 ? SIG_HOLD : old;
}

NFR_EXPORT int sigignore(int signal) {
  struct sigaction action {};
  action.sa_handler = SIG_IGN;
  return change_action(signal, &action, nullptr);
}

NFR_EXPORT int siginterrupt(int signal, int interrupt) {
  if (!is_guarded(signal)) return libc().siginterrupt(signal, interrupt);
  struct sigaction action = program_action(signal);
  action.sa_flags = interrupt != 0 ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
  return change_action(signal, &action, nullptr);
}
