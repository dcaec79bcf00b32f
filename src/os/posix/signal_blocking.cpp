#include "runtime/host/signal_blocking.hpp"

#include <signal.h>

#include "runtime/host/helper_thread.hpp"

namespace nfr::os {

void block_signals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace nfr::os
