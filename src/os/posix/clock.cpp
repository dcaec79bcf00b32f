#include "runtime/machine/clock.hpp"

#include <ctime>

namespace nfr::os {

Nanos monotonic_time() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * kSecond + now.tv_nsec;
}

}  // namespace nfr::os
