#pragma once

// The recorder can keep timers of its own on the program's threads; see runtime/process/signal_timers.hpp.
// They send the borrowed signal, and only the recorder can stop them.

namespace nfr::agent_port {

// In a new program or a forked child, once the handler is in place.
void invite_recorder_timers();
// For good, also in forked children. If there are any, it waits until the recorder has stopped them.
// A signal handler may call it.
void dismiss_recorder_timers();

}  // namespace nfr::agent_port
