#pragma once

#include <functional>

#include "runtime/host/control_channel.hpp"

namespace nfr::cli {

// Leaves a recorder in the background that attaches to the process and carries out `start`, a JFR.start. It
// serves the JFR.* commands for as long as it has a recording. `show` prints the reply and gives the status.
int start_detached_recorder(ProcessId process, const std::string& source, const std::string& start,
                            const std::function<int(const os::ControlReply&)>& show);

}  // namespace nfr::cli
