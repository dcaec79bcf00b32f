#pragma once

// The recorder's own process: its streams, and its life when it is not its program's parent.

#include <optional>
#include <string>

#include "runtime/ids.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

ProcessId own_process_id();

// Keeps files from taking the place of standard streams that came closed. A program still inherits them
// closed.
void reserve_standard_streams();

// For a recorder that an agent has started: makes it independent of the program's terminal and signals, and
// gives up the descriptors that it inherited, but for the standard streams.
void leave_program();
// Starts a copy of this process that is as independent. The original waits for the copy's answer, and gets
// its status; the copy gets nothing.
Result<std::optional<int>> split_off_recorder();
// Tells that agent to go on, with the address to join (or none), or to end the program with `status`; or
// tells that original its status.
void answer_starter(int status, const std::string& address);

// Splits the process in two. True in the copy, which carries on as after leave_program().
bool continue_in_background();

// Whoever reads the other end of a stream waits for the recorder as well.
void give_up_standard_output();
void give_up_standard_error();

// For a recorder in the foreground that has no program of its own: Ctrl-C asks it to end.
void prepare_to_attach();
// Ctrl-Z does nothing from now on.
void refuse_job_control_stops();

// Whether the system or the user has asked the recorder to end.
bool termination_requested();

}  // namespace nfr::os
