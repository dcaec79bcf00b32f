// Wraps the calls that set signal actions. The program reads back what it set, while the system holds the
// agent's handlers for the sampling signal and the faults.

#include "posix/agent/signal_actions.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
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

constinit Guard g_guards[] = {Guard(kSamplingSignal), Guard(SIGSEGV), Guard(SIGBUS),
                              Guard(SIGILL),          Guard(SIGFPE),  Guard(SIGABRT)};

// For the other signals: the system's handler mask and the program's differ in the sampling signal.
constinit std::atomic<bool> g_mask_flipped[NSIG];

// The last one for a signal that has none.
Guard& guard_of(int signal) {
  return *std::find_if(g_guards, std::end(g_guards) - 1,
                       [&](const Guard& guard) { return guard.signal == signal; });
}

bool is_guarded(int signal) { return guard_of(signal).signal == signal && guard_of(signal).active; }

bool has_handler(const struct sigaction& action) {
  return action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN;
}

void flip_sampling_signal(sigset_t& mask) {
  (sigismember(&mask, kSamplingSignal) == 1 ? sigdelset : sigaddset)(&mask, kSamplingSignal);
}

// A handler on an alternate stack is shielded from samples, since two signal frames may not fit there; one
// with SA_NODEFER expects nesting, and may leave by longjmp. Any other handler is opened to samples, unless
// the program has a use of its own for the signal.
bool should_flip_mask(const struct sigaction& action) {
  if (!has_handler(action)) return false;
  const bool blocks = sigismember(&action.sa_mask, kSamplingSignal) == 1;
  if ((action.sa_flags & SA_ONSTACK) != 0) return !blocks && (action.sa_flags & SA_NODEFER) == 0;
  return blocks && !has_handler(program_action(kSamplingSignal));
}

struct sigaction system_action(int signal, const struct sigaction& program) {
  struct sigaction action = program;
  if (signal == kSamplingSignal) {
    action.sa_sigaction = on_sampling_signal;
    action.sa_flags =
        SA_SIGINFO | SA_ONSTACK | (has_handler(program) ? program.sa_flags & SA_RESTART : SA_RESTART);
    // sigfillset would leave out the signal that cancels threads. The set's spare words stay empty, since an
    // emulator may take one of them for the mask.
    action.sa_mask = {};
    std::memset(&action.sa_mask, 0xff, NSIG / 8);
    sigdelset(&action.sa_mask, SIGSEGV);
    sigdelset(&action.sa_mask, SIGBUS);
  } else if (program.sa_handler != SIG_IGN) {
    if (should_flip_mask(program)) flip_sampling_signal(action.sa_mask);
    action.sa_sigaction = on_fault_signal;
    action.sa_flags = SA_SIGINFO | (has_handler(program) ? program.sa_flags & ~SA_RESETHAND : SA_ONSTACK);
    if (!has_handler(program)) sigfillset(&action.sa_mask);
  }
  return action;
}

int set_guarded_action(Guard& guard, const struct sigaction& program, struct sigaction* old) {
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

int change_action(int signal, const struct sigaction* wanted, struct sigaction* old) {
  if (is_guarded(signal)) return change_guarded_action(guard_of(signal), wanted, old);
  if (!is_guarded(kSamplingSignal) || signal <= 0 || signal >= NSIG)
    return libc().sigaction(signal, wanted, old);

  const bool was_flipped = g_mask_flipped[signal];
  bool flip = wanted != nullptr && should_flip_mask(*wanted);
  const bool remember = wanted != nullptr && flip != was_flipped && owns_agent_state();
  flip = flip && (was_flipped || remember);
  struct sigaction adjusted {};
  if (flip) {
    adjusted = *wanted;
    flip_sampling_signal(adjusted.sa_mask);
  }
  if (libc().sigaction(signal, flip ? &adjusted : wanted, old) != 0) return -1;
  if (remember) g_mask_flipped[signal] = flip;
  if (old != nullptr && was_flipped) flip_sampling_signal(old->sa_mask);
  return 0;
}

// `unguarded` is the C library's function, which reaches the system without passing sigaction above.
SignalHandler change_handler(int signal, SignalHandler handler, int flags,
                             SignalHandler (*unguarded)(int, SignalHandler)) {
  if (!is_guarded(signal) || handler == SIG_ERR) {
    if (signal > 0 && signal < NSIG && g_mask_flipped[signal] && owns_agent_state())
      g_mask_flipped[signal] = false;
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

struct sigaction program_action(int signal) {
  return guard_of(signal).load();
}

void reset_program_action(int signal) {
  struct sigaction action = program_action(signal);
  action.sa_handler = SIG_DFL;
  if (may_make(Calls::signals)) {
    change_guarded_action(guard_of(signal), &action, nullptr);
  } else {
    guard_of(signal).store(action);
  }
}

bool fault_handlers_installed() {
  return is_guarded(SIGSEGV) && program_action(SIGSEGV).sa_handler != SIG_IGN &&
         program_action(SIGBUS).sa_handler != SIG_IGN;
}

void install_signal_handlers() {
  for (Guard& guard : g_guards) {
    struct sigaction program {};
    guard.active = libc().sigaction(guard.signal, nullptr, &program) == 0 &&
                   set_guarded_action(guard, program, nullptr) == 0;
  }
}

void withdraw_fault_handlers() {
  for (Guard& guard : g_guards) {
    if (guard.signal == kSamplingSignal || !guard.active.exchange(false)) continue;
    const struct sigaction program = guard.load();
    change_action(guard.signal, &program, nullptr);
  }
}

TrueSignalActions::TrueSignalActions() {
  if (!is_guarded(kSamplingSignal) || !may_make(Calls::signals)) return;
  const struct sigaction program = program_action(kSamplingSignal);
  if (program.sa_handler != SIG_IGN) return;
  libc().sigaction(kSamplingSignal, nullptr, &agent_action_);
  ignored_ = agent_action_.sa_sigaction == on_sampling_signal &&
             libc().sigaction(kSamplingSignal, &program, nullptr) == 0;
}

TrueSignalActions::~TrueSignalActions() {
  if (ignored_) libc().sigaction(kSamplingSignal, &agent_action_, nullptr);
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
