#include "posix/own_process.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace nfr::os {

void close_descriptors_from(int first, int kept) {
  // The limit may be in the billions.
  const long end = std::min(sysconf(_SC_OPEN_MAX), 65536L);
  for (int number = first; number < end; number++) {
    if (number != kept) close(number);
  }
}

// POSIX has no way.
void set_process_name(const char*) {}

void forbid_core_dump() {
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
}

void raise_descriptor_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace nfr::os
