#pragma once

// The names that --source and source= take.

#include <string>

#include "utilities/result.hpp"

namespace nfr::dcmd {

inline constexpr std::string_view kSourceNames[] = {"auto", "agent", "kernel", "suspend", "proc"};
inline constexpr const char* kSourceHelp = "How to sample: auto (default), agent, kernel, suspend or proc";

Result<std::string> parse_source_name(const std::string& name);

// A recorder has one source. This is it, if the two requests agree or one of them is "auto".
Result<std::string> common_source(const std::string& first, const std::string& second);

}  // namespace nfr::dcmd
