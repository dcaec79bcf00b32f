#pragma once

#include "bsd_family/sysctl.hpp"
// After sys/sysctl.h, which it needs.
#include <uvm/uvm_extern.h>

namespace nfr::os {

inline std::optional<uvmexp_sysctl> memory_counters() { return sysctl_value<uvmexp_sysctl>("vm.uvmexp2"); }

}  // namespace nfr::os
