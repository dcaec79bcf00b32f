#pragma once

// How a launcher and an agent speak through the environment.

namespace nfr::os {

// Holds SOCKET:SECRET:INTERVAL. The first two have kAgentTokenSize characters each.
inline constexpr char kAgentVariable[] = "NFR_AGENT";
// Behind the interval: the program inherits a sandbox that forbids that call.
inline constexpr char kWithoutMincore[] = ":m";
inline constexpr char kPreloadVariable[] = "LD_PRELOAD";
// A list of libraries with this in it has an allocator, in front of which the hooks must stand.
inline constexpr char kAllocatorMark[] = "alloc";
inline constexpr char kOptionsVariable[] = "NFR_OPTIONS";
inline constexpr unsigned kAgentTokenSize = 24;
// The descriptor on which a recorder answers the agent that has started it.
inline constexpr int kRecorderAnswer = 3;

}  // namespace nfr::os
