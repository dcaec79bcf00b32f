#pragma once

#include <linux/filter.h>

#include <cstdint>

namespace nfr::agent_port {

// Whether the filter allows this system call, whatever its arguments are.
// It answers false for a filter that it cannot follow.
bool filter_allows(const sock_fprog& filter, uint32_t architecture, long system_call);

}  // namespace nfr::agent_port
