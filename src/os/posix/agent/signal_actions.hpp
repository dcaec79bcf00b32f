#pragma once

#include <signal.h>

namespace nfr::agent_port {

// Ignored by default, so one that outlives the agent's handler does no harm.
inline constexpr int kSamplingSignal = SIGURG;

// Puts the agent's handlers in front of the program's, for the sampling signal and the faults.
void install_signal_handlers();
// For good: the program is about to forbid the calls that passing a fault on would need.
void withdraw_fault_handlers();

// The program's action for a signal that the agent stands in front of.
struct sigaction program_action(int signal);
// As the system does when it delivers a signal whose action has SA_RESETHAND.
void reset_program_action(int signal);
bool fault_handlers_installed();

// The handlers, in signal_handlers.cpp.
void on_sampling_signal(int signal, siginfo_t* info, void* context);
void on_fault_signal(int signal, siginfo_t* info, void* context);

// While it lives, a sampling signal that the program ignores is truly ignored, for exec to pass on.
class TrueSignalActions {
 public:
  TrueSignalActions();
  TrueSignalActions(const TrueSignalActions&) = delete;
  ~TrueSignalActions();

 private:
  bool ignored_ = false;
  struct sigaction agent_action_ {};
};

}  // namespace nfr::agent_port
