#include "runtime/host/own_limits.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

namespace nfr::os {
namespace {

std::optional<uint64_t> soft_limit(decltype(RLIMIT_AS) resource) {
  rlimit limit{};
  if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return std::nullopt;
  return limit.rlim_cur;
}

}  // namespace

OwnLimits own_limits() {
  return {soft_limit(RLIMIT_AS), soft_limit(RLIMIT_DATA), soft_limit(RLIMIT_NOFILE),
          soft_limit(RLIMIT_NPROC)};
}

bool has_address_space(size_t size) {
  void* start = mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return start != MAP_FAILED && munmap(start, size) == 0;
}

}  // namespace nfr::os
