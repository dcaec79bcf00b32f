#pragma once

#include <optional>
#include <string>

namespace nfr::os {

// Neither a status nor a signal: it is not known.
struct ProgramEnd {
  std::optional<int> exit_status;
  std::optional<int> signal;
  bool dumped_core = false;
  // Some C libraries tell that, but not the status.
  bool called_exit = false;
};

// `memory_kill`: the system has killed some process nearby for lack of memory.
std::string describe(const ProgramEnd& end, bool memory_kill);

}  // namespace nfr::os
