#pragma once

// The recorder's own process: its streams, and its life when it is not its program's parent.

#include <string>

#include "runtime/ids.hpp"

namespace nfr::os {

ProcessId own_process_id();

// Keeps files from taking the place of standard streams that came closed. A program still inherits them
// closed.
void reserve_standard_streams();

// For a recorder that an agent has started: makes it independent of the program's terminal and signals, and
// gives up the descriptors that it inherited, but for the standard streams.
void leave_program();
// Tells that agent to go on, with the address to join (or none), or to end the program with `status`.
void answer_agent(int status, const std::string& address);

// Splits the process in two. True in the copy, which carries on as after leave_program().
bool continue_in_background();

// Whoever reads the other end of a stream waits for the recorder as well.
void give_up_standard_output();
void give_up_standard_error();

// Whether the system has asked a recorder in the background to end.
bool termination_requested();

}  // namespace nfr::os
