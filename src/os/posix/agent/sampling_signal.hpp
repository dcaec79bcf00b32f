#pragma once

// Which signal the timers send.
//
// The agent borrows SIGURG, which is ignored by default, so that one which outlives the agent's handler does
// no harm. When the program turns out to have a use for it, the timers move for good to a signal that the C
// library reserves, and that no program can block, catch or send through it.

#include <signal.h>

namespace nfr::agent_port {

inline constexpr int kBorrowedSignal = SIGURG;

int sampling_signal();
inline bool has_yielded_signal() { return sampling_signal() != kBorrowedSignal; }
// Makes that move, once. A signal handler may call it.
void yield_borrowed_signal();

// The C library sets a handler for the reserved signal as it starts its first thread. This puts the agent's
// in front of it again.
void retake_reserved_signal();

using FullHandler = void (*)(int, siginfo_t*, void*);
// The C library's handler for the reserved signal, or null.
FullHandler reserved_signal_handler();

}  // namespace nfr::agent_port
