#pragma once

#include <signal.h>

namespace nfr::agent_port {

// Puts the agent's handlers in front of the program's, for the borrowed signal and the faults.
void install_signal_handlers();
// For good: the program is about to forbid the calls that passing a fault on would need.
void withdraw_fault_handlers();
// The signals that the program's handlers must block have changed.
void refresh_handler_masks();

// Whether the agent stands in front of the program's action for this signal.
bool is_guarded(int signal);
// The program's action for such a signal.
struct sigaction program_action(int signal);
// As the system does when it delivers a signal whose action has SA_RESETHAND.
void reset_program_action(int signal);
// If the program has the default action for a fault signal, these take the agent's handler away and bring
// it back.
void step_aside(int signal);
void step_in_front(int signal);

bool fault_handlers_installed();
// Whether the program has ever set a handler for a signal other than a fault.
bool program_handles_signals();

}  // namespace nfr::agent_port
