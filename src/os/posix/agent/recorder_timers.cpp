#include "posix/agent/recorder_timers.hpp"

#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

// Longer than a round of a recorder that cannot be woken. What a stalled one then sends is ignored by
// default.
constexpr int kMaxDismissalMillis = 1000;

constinit ExchangedFlag g_has_dismissed_timers;

}  // namespace

void invite_recorder_timers() {
  if (!g_has_dismissed_timers && can_place_ticks()) agent::welcome_recorder_timers(true);
}

void dismiss_recorder_timers() {
  if (!may_make(Calls::kProcesses) || !owns_agent_state()) return;
  g_has_dismissed_timers = true;
  agent::welcome_recorder_timers(false);
  if (!agent::has_recorder_timers()) return;
  const ErrnoKeeper errno_keeper;
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  wake_recorder();
  const timespec nap{0, kMillisecond};
  for (int naps = 0; naps < kMaxDismissalMillis && agent::has_recorder_timers(); naps++)
    clock_nanosleep(CLOCK_MONOTONIC, 0, &nap, nullptr);
  pthread_setcancelstate(cancellation, nullptr);
}

}  // namespace nfr::agent_port
