#pragma once

// The recorder opens several files at a time for a moment, so what it keeps open must not fill its table.
// The system gives out the lowest free number: whoever keeps only low numbers leaves the high ones free.

#include <sys/resource.h>

#include <algorithm>

#include "posix/descriptor.hpp"

namespace nfr::os {

inline rlim_t descriptor_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

// For a descriptor without which samples are lost.
inline bool leaves_spare_descriptors(const Descriptor& kept) {
  const rlim_t limit = descriptor_limit();
  return static_cast<rlim_t>(kept.get()) + std::clamp<rlim_t>(limit / 4, 4, 16) < limit;
}

// For one that only saves time.
inline bool leaves_half_of_descriptors(const Descriptor& kept) {
  return static_cast<rlim_t>(kept.get()) < descriptor_limit() / 2;
}

}  // namespace nfr::os
