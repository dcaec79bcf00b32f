#pragma once

#include <memory>
#include <string>

#include "runtime/ids.hpp"
#include "utilities/result.hpp"
#include "utilities/time.hpp"

namespace nfr::os {

// In both structures, -1 means unlimited or unknown.
struct ContainerLimits {
  std::string type;
  Nanos cpu_period = -1;
  Nanos cpu_quota = -1;
  int64_t cpu_shares = -1;
  int64_t effective_cpus = -1;
  int64_t memory_soft_limit = -1;
  int64_t memory_limit = -1;
  int64_t memory_and_swap_limit = -1;
};

struct ContainerUsage {
  Nanos cpu = -1;
  Nanos cpu_user = -1;
  Nanos cpu_system = -1;
  int64_t elapsed_slices = -1;
  int64_t throttled_slices = -1;
  Nanos throttled = -1;
  int64_t memory = -1;
  int64_t memory_and_swap = -1;
  int64_t memory_failures = -1;
};

// The resource group of a process. It stays readable after the process has gone.
class Container {
 public:
  virtual ~Container() = default;
  virtual ContainerLimits limits() const = 0;
  virtual ContainerUsage usage() const = 0;
  // How many of its processes the system has killed for lack of memory.
  virtual int64_t memory_kills() const = 0;
};

// Fails if the process is in no group.
Result<std::unique_ptr<Container>> container_of(ProcessId process);

}  // namespace nfr::os
