#pragma once

#include "utilities/result.hpp"

namespace nfr {

// How the online processors are arranged; zeros where that is unknown.
struct CpuTopology {
  int sockets = 0;
  int cores = 0;
  int hardware_threads = 0;
};

namespace os {
// The operating system's part, for a CPU port to use.
Result<CpuTopology> cpu_topology();
}  // namespace os

}  // namespace nfr
