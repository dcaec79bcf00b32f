#pragma once

// What the control server and its client share. They speak version 1 of the JVM's attach protocol: a request
// is "1", an operation and three arguments, each ended by a NUL; a reply is a status, a newline and text.

#include <sys/types.h>

#include <optional>
#include <string>

#include "posix/descriptor.hpp"
#include "runtime/ids.hpp"

namespace nfr::os {

// jcmd looks in /tmp whatever TMPDIR says.
inline constexpr std::string_view kSocketDirectory = "/tmp";
inline constexpr std::string_view kNfrSocketPrefix = ".nfr_pid";
inline constexpr std::string_view kJavaSocketPrefix = ".java_pid";
inline constexpr std::string_view kRecorderSocketPrefix = ".nfr_recorder";

// jcmd's operation reports a failed command with status 0, as a JVM does. This one gives the Outcome.
inline constexpr std::string_view kNfrOperation = "nfr";

std::string socket_path(std::string_view prefix, ProcessId process);

// Neither blocks, and both set errno when they fail.
Descriptor connect_to(const std::string& path);
Descriptor listen_at(const std::string& path);

// From the operating system's port.
std::optional<uid_t> peer_user(int connection);
// The socket that a recorder would make for the process from within its container. Empty if that is no other.
std::string socket_path_inside(ProcessId process);

}  // namespace nfr::os
