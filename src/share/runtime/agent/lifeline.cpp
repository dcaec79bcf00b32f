#include "runtime/agent/lifeline.hpp"

namespace nfr::os {

void drop_lifelines() {}

void pick_up_lifelines() {}

}  // namespace nfr::os
