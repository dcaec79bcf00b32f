#pragma once

#include "analysis/locks.hpp"

namespace nfr::report {

// "cache_lock", or "pthread_mutex_t in lookup at cache.c:12".
std::string name_of_lock(const analysis::Locks& locks, const analysis::Locks::Lock& lock);
// A line on the waits that may be for locks, if there are any.
std::string describe_unproven(const analysis::Locks& locks);

}  // namespace nfr::report
