#include <sys/syscall.h>

#include "linux/agent/libc_variant.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

// Its address marks the agent's timers.
constinit char g_timer_tag;

}  // namespace

Timer create_thread_timer(ThreadId thread, int signal) {
  constexpr unsigned kSchedulerClockOfThread = 6;
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3 | kSchedulerClockOfThread);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal;
  event.sigev_value.sival_ptr = &g_timer_tag;
  address_event(event, static_cast<pid_t>(thread));
  Timer timer = kNoTimer;
  return libc().syscall(SYS_timer_create, clock, &event, &timer) == 0 ? timer : kNoTimer;
}

void arm_timer(Timer timer, Nanos first, Nanos interval) {
  // The kernel's itimerspec, whatever time_t is.
  const long setting[] = {static_cast<long>(interval / kSecond), static_cast<long>(interval % kSecond),
                          static_cast<long>(first / kSecond), static_cast<long>(first % kSecond)};
  libc().syscall(SYS_timer_settime, timer, 0, setting, nullptr);
}

void delete_timer(Timer timer) { libc().syscall(SYS_timer_delete, timer); }

bool is_own_timer_signal(const siginfo_t& info) {
  return info.si_code == SI_TIMER && info.si_value.sival_ptr == &g_timer_tag;
}

unsigned take_timer_periods(const siginfo_t& info) { return 1 + static_cast<unsigned>(info.si_overrun); }

bool is_recorder_signal(const siginfo_t& info) {
  return info.si_signo == SIGURG && info.si_code == POLL_IN &&
         static_cast<uint32_t>(info.si_fd) + 1 == agent::recorder_timer_tag();
}

}  // namespace nfr::agent_port
