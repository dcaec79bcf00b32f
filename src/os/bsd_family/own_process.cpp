#include "posix/own_process.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

namespace nfr::os {

void close_descriptors_from(int first, int kept) {
  for (int number = first; number < kept; number++) close(number);
  closefrom(std::max(first, kept + 1));
}

// The dash keeps the program's own name out of the title.
void set_process_name(const char* name) { setproctitle("-%s", name); }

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
