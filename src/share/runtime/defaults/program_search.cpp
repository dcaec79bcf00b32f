#include "runtime/launcher.hpp"

namespace nfr::os {

Result<std::string> find_program(const std::string&) { return FUNCTIONALITY_NOT_IMPLEMENTED; }

std::string privileges_bar_agent(const std::string&) { return {}; }

}  // namespace nfr::os
