#pragma once

// The arguments of io_uring_enter, which older headers lack.

namespace nfr::agent_port {

inline constexpr unsigned kRingGetsEvents = 1;
inline constexpr unsigned kRingHasExtendedArgument = 8;
inline constexpr unsigned kRingIsRegistered = 16;

inline bool is_ring_wait(long least_completions, long flags) {
  return static_cast<unsigned>(least_completions) != 0 && (flags & kRingGetsEvents) != 0;
}

// If so, the agent takes no more samples once the program makes a ring. It is in interrupted_wait.cpp.
bool do_signals_harm_ring_users();

}  // namespace nfr::agent_port
