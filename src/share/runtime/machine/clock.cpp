#include "runtime/machine/clock.hpp"

#include <chrono>

namespace nfr::os {

Nanos monotonic_time() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::nanoseconds>(now).count();
}

}  // namespace nfr::os
