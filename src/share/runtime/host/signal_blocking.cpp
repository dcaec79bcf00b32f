#include "runtime/host/signal_blocking.hpp"

#include "runtime/host/helper_thread.hpp"

namespace nfr::os {

void block_signals() {}

}  // namespace nfr::os
