#include "posix/system_records.hpp"

namespace nfr::os {

timespec modification_time(const struct stat& status) { return status.st_mtimespec; }

uint64_t peak_resident_bytes(const rusage& usage) { return static_cast<uint64_t>(usage.ru_maxrss); }

}  // namespace nfr::os
