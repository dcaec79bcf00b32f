#include "posix/own_process.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "bsd_family/sysctl.hpp"

namespace nfr::os {

// There is no closefrom. The table's size is bounded by kern.maxfilesperproc, whatever the limit.
void close_descriptors_from(int first, int kept) {
  for (int number = first, end = getdtablesize(); number < end; number++) {
    if (number != kept) close(number);
  }
}

// Process lists show the name of the executable, and no public call changes that.
void set_process_name(const char*) {}

void forbid_core_dump() {
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
}

// The hard limit is usually infinite, which is refused as a soft one.
void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  const auto most = static_cast<rlim_t>(sysctl_value<int>("kern.maxfilesperproc").value_or(OPEN_MAX));
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, most));
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace nfr::os
