#pragma once

// The arguments of io_uring_enter, which older headers lack.

namespace nfr::agent_port {

inline constexpr unsigned kRingGetsEvents = 1;
inline constexpr unsigned kRingHasExtendedArgument = 8;
inline constexpr unsigned kRingIsRegistered = 16;

inline bool is_ring_wait(long least_completions, long flags) {
  return static_cast<unsigned>(least_completions) != 0 && (flags & kRingGetsEvents) != 0;
}

}  // namespace nfr::agent_port
