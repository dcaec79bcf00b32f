#include "runtime/process/program_search.hpp"

#include "runtime/process/launcher.hpp"

namespace nfr::os {

// The default launcher leaves the search to the shell.
Result<std::string> find_program(const std::string& name) { return name; }

std::string privileges_bar_agent(const std::string&) { return {}; }

}  // namespace nfr::os
