#pragma once

#include <functional>

#include "jfr/recorder/source_kind.hpp"
#include "jfr/service/console.hpp"
#include "runtime/host/control_channel.hpp"

namespace nfr::jfr {

// Leaves a recorder in the background that attaches to the process and carries out `start`, a JFR.start. It
// serves the JFR.* commands for as long as it has a recording. `show` prints the reply and gives the exit
// status, which is also returned.
int start_detached_recorder(ProcessId process, SourceKind source, const std::string& start,
                            const std::function<int(const os::ControlReply&)>& show, Console& console);

}  // namespace nfr::jfr
