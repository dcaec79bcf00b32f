#pragma once

// Fields of the system's records, whose names and units differ from one system to another.

#include <sys/resource.h>
#include <sys/stat.h>

#include "utilities/time.hpp"

namespace nfr::os {

inline Nanos to_nanos(timeval time) { return time.tv_sec * kSecond + time.tv_usec * kMicrosecond; }

timespec modification_time(const struct stat& status);
uint64_t peak_resident_bytes(const rusage& usage);

}  // namespace nfr::os
