#pragma once

// How a launcher and an agent speak through the environment.

namespace nfr::os {

// Holds SOCKET:SECRET:INTERVAL. The first two have kAgentTokenSize characters each.
inline constexpr char kAgentVariable[] = "NFR_AGENT";
inline constexpr char kPreloadVariable[] = "LD_PRELOAD";
inline constexpr unsigned kAgentTokenSize = 24;

}  // namespace nfr::os
