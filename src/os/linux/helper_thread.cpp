#include "runtime/host/helper_thread.hpp"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "linux/procfs.hpp"
#include "runtime/host/signal_blocking.hpp"

namespace nfr::os {
namespace {

// From Linux 6.12 on, a thread with short slices takes a busy processor as soon as it wakes.
void ask_for_short_slices() {
  struct {
    uint32_t size = 48;
    uint32_t policy = SCHED_OTHER;
    uint64_t flags = 0;
    int32_t nice = getpriority(PRIO_PROCESS, 0);
    uint32_t priority = 0;
    uint64_t runtime = 100 * kMicrosecond;
    uint64_t deadline = 0;
    uint64_t period = 0;
  } attributes;
  // A filter may kill for a call as rare as this.
  if (sched_getscheduler(0) == SCHED_OTHER && !has_seccomp_filter())
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

}  // namespace

void prepare_helper_thread(const char* name) {
  block_signals();
  prctl(PR_SET_NAME, name);
  prctl(PR_SET_TIMERSLACK, 1);
  ask_for_short_slices();
}

}  // namespace nfr::os
