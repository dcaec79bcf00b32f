#include "runtime/program_end.hpp"

#include "runtime/process/signal_name.hpp"

namespace nfr::os {

std::string describe(const ProgramEnd& end, bool memory_kill) {
  if (end.exit_status) return "Exited with status " + std::to_string(*end.exit_status);
  if (end.called_exit) return "Exited; only its parent knows the status";
  const bool out_of_memory = memory_kill && (!end.signal || signal_name(*end.signal) == "SIGKILL");
  return (end.signal ? "Killed by " + signal_name(*end.signal)
                     : "Ended without calling exit; only its parent knows how") +
         (end.dumped_core ? ", core dumped" : "") +
         (out_of_memory ? ", probably by the out-of-memory killer" : "");
}

}  // namespace nfr::os
