#pragma once

#include <string>

#include "utilities/result.hpp"

namespace nfr::os {

// The file that running `name` would execute. The error says what is wrong with it.
Result<std::string> find_program(const std::string& name);

// Why the system would not load the agent into this program, where its file tells; else empty.
std::string privileges_bar_agent(const std::string& path);

}  // namespace nfr::os
