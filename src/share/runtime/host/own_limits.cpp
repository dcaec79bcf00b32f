#include "runtime/host/own_limits.hpp"

namespace nfr::os {

OwnLimits own_limits() { return {}; }
bool has_address_space(size_t) { return true; }

}  // namespace nfr::os
