#pragma once

#include <span>
#include <string>

namespace nfr::cli {

// nfr -XX:... PROGRAM ARG...
int run_with_flags(std::span<const std::string> words);

// What an agent runs: `nfr --serve PID FLAG...` to be recorded, and `nfr --add-to PID FLAG...` when it is
// recorded already. One FLAG may be the whole NFR_OPTIONS=... entry.
int run_for_agent(std::span<const std::string> words);

}  // namespace nfr::cli
