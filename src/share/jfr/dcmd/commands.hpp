#pragma once

#include "jfr/recorder/recording_control.hpp"
#include "runtime/host/control_channel.hpp"

namespace nfr::dcmd {

// A reply ends with its notes, a line each.
inline constexpr std::string_view kNotePrefix = "Note: ";

// What `nfr list` asks a recorder. Each line of the reply is an id, a count of recordings and a command,
// between tabs.
inline constexpr const char* kListCommand = "NFR.processes";

// Carries out one JFR.* command, or help. Replies begin as a JVM's do, since scripts match on that.
// `process` is what the replies tell the user to address.
os::ControlReply execute(std::string_view line, jfr::RecordingControl& control, ProcessId process);

// "Started recording 1. ..."
std::string describe_start(const jfr::Recording& recording, ProcessId process);

}  // namespace nfr::dcmd
