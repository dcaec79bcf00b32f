#include "posix/system_records.hpp"

#include "utilities/units.hpp"

namespace nfr::os {

timespec modification_time(const struct stat& status) { return status.st_mtim; }

uint64_t peak_resident_bytes(const rusage& usage) {
  return static_cast<uint64_t>(usage.ru_maxrss) * kKilobyte;
}

}  // namespace nfr::os
