#pragma once

#include "utilities/time.hpp"

namespace nfr::os {

// The same clock in every process of the machine. Safe in a signal handler.
Nanos monotonic_time();

}  // namespace nfr::os
