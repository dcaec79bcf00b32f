#pragma once

#include <string>

namespace nfr::os {

// What decides how a user can get past kernel.perf_event_paranoid.
struct PerfRefusal {
  // Even user time is refused. Only Debian's and Ubuntu's levels 3 and 4 do that.
  bool is_total = false;
  bool is_root = false;
  bool is_in_user_namespace = false;
  // kernel.cap_last_cap
  int last_capability = 0;
};

// The smallest change that helps, as a sentence.
std::string remedy_for(const PerfRefusal& refusal);

}  // namespace nfr::os
