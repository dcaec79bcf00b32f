#pragma once

// What this user may do to a process here. Asking changes nothing, and the process cannot notice it.

#include <optional>
#include <string>

#include "runtime/ids.hpp"

namespace nfr::os {

struct Access {
  enum class Level { kFull, kPartial, kDenied, kNotImplemented };

  Level level = Level::kFull;
  // Unless it is full: what is missing and why, as a clause; and the smallest change that would help.
  std::string cause;
  std::string remedy;

  bool is_usable() const { return level == Level::kFull || level == Level::kPartial; }
};

// Without a process, each answers for one that the recorder would launch.

// Partial if the time that a thread spends in the system is not sampled.
Access kernel_sampler_access(std::optional<ProcessId> process);
Access suspension_access(std::optional<ProcessId> process);
// Partial if a waiting thread's state can be seen, but not its stack.
Access inspection_access(std::optional<ProcessId> process);

// Whether jcmd would look for the process's socket where the recorder puts it.
bool shares_socket_names(ProcessId process);

}  // namespace nfr::os
