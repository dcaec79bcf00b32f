#include "runtime/launcher.hpp"

#include <cstdlib>

namespace nfr::os {

Result<std::unique_ptr<LaunchedProgram>> launch(const std::string&, const std::vector<std::string>&,
                                                const AgentInvitation&,
                                                const std::function<Status(ProcessId)>&) {
  return FUNCTIONALITY_NOT_IMPLEMENTED;
}

void exit_like(const ProgramEnd& end) { std::exit(end.exit_status.value_or(EXIT_FAILURE)); }

}  // namespace nfr::os
