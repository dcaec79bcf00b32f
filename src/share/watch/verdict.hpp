#pragma once

#include "watch/observation.hpp"

namespace nfr::watch {

struct Verdict {
  // idle, disk, one-hot, saturated, starved or mixed.
  std::string_view name;
  std::string explanation;
  std::string next_command;
};

// doc/top.md gives the rules. `root` is what the next command is about, unless one process stands out.
// With 0 it is about the busiest.
Verdict judge(const Observation& seen, ProcessId root);

}  // namespace nfr::watch
