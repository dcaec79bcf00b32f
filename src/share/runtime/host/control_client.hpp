#pragma once

#include <vector>

#include "runtime/host/control_channel.hpp"
#include "runtime/ids.hpp"
#include "utilities/result.hpp"
#include "utilities/time.hpp"

namespace nfr::os {

// Whose names a recorder is looked for under. A process in a container, or with a private /tmp, has others.
enum class Side { kCaller, kProcess };

// The client's side. It sends no signal, so it cannot harm a process that has no recorder.
Result<ControlReply> send_command(ProcessId process, const std::string& command, Nanos patience,
                                  Side side = Side::kCaller);
// Whether a recorder, of any user, may be answering for it.
bool has_recorder(ProcessId process, Side side = Side::kCaller);
// The processes that may have a recorder which this user can reach.
std::vector<ProcessId> published_processes();

}  // namespace nfr::os
