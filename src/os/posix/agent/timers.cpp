// POSIX sends a timer's signal to the process, where any thread may get it. So a thread that gets another's
// passes it on.

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "posix/agent/sampling_signal.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent/thread_facts.hpp"

namespace nfr::agent_port {
namespace {

// A thread beyond these has no samples, and its time is reported as unsampled.
constexpr Timer kMaxTimers = 16384;

struct TimerPlace {
  // The process whose thread has it, or 0. So a forked child finds them all free.
  std::atomic<pid_t> holder;
  // The process in which `timer` exists. It outlasts its thread, since a handler may not delete a timer.
  pid_t maker;
  timer_t timer;
  pthread_t thread;
  // While it is set, and while anyone is passing a signal on, the thread has not ended.
  ExchangedFlag is_live;
  std::atomic<int> passers;
  // A signal is on its way to the thread for as long as this is not 0.
  std::atomic<unsigned> passed_periods;
};

constinit TimerPlace g_timer_places[kMaxTimers] = {};
[[gnu::tls_model("initial-exec")]] constinit thread_local TimerPlace* t_timer_place = nullptr;

Timer take_timer_place(pid_t process) {
  for (Timer timer = 0; timer < kMaxTimers; timer++) {
    pid_t holder = g_timer_places[timer].holder;
    if (holder != process && g_timer_places[timer].holder.compare_exchange_strong(holder, process))
      return timer;
  }
  return kNoTimer;
}

// Null unless the system has sent it for one of these timers.
TimerPlace* sender_of(const siginfo_t& info) {
  const Address offset =
      reinterpret_cast<Address>(info.si_value.sival_ptr) - reinterpret_cast<Address>(g_timer_places);
  return info.si_code == SI_TIMER && offset < sizeof g_timer_places
             ? &g_timer_places[offset / sizeof(TimerPlace)]
             : nullptr;
}

timespec to_timespec(Nanos time) {
  return {static_cast<time_t>(time / kSecond), static_cast<long>(time % kSecond)};
}

}  // namespace

Timer create_thread_timer(ThreadId thread, int signal) {
  const pid_t process = getpid();
  const Timer timer = thread == current_thread_id() ? take_timer_place(process) : kNoTimer;
  if (timer == kNoTimer) return kNoTimer;
  TimerPlace& place = g_timer_places[timer];
  if (place.maker == process) timer_delete(place.timer);
  sigevent event{};
  event.sigev_signo = signal;
  event.sigev_value.sival_ptr = &place;
  direct_at_calling_thread(event);
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &place.timer) != 0) {
    place.maker = 0;
    place.holder = 0;
    return kNoTimer;
  }
  // A fork may have copied it while another thread was passing a signal on.
  if (std::exchange(place.maker, process) != process) place.passers = 0;
  place.thread = pthread_self();
  place.passed_periods = 0;
  t_timer_place = &place;
  place.is_live = true;
  return timer;
}

void arm_timer(Timer timer, Nanos first, Nanos interval) {
  const itimerspec setting{to_timespec(interval), to_timespec(first)};
  timer_settime(g_timer_places[timer].timer, 0, &setting, nullptr);
}

void delete_timer(Timer timer) {
  TimerPlace& place = g_timer_places[timer];
  arm_timer(timer, 0, 0);
  place.is_live = false;
  while (place.passers > 0) sched_yield();
  if (t_timer_place == &place) t_timer_place = nullptr;
  place.holder = 0;
}

bool is_own_timer_signal(const siginfo_t& info) {
  return sender_of(info) != nullptr || (info.si_signo == kBorrowedSignal && info.si_code != SI_TIMER &&
                                        t_timer_place != nullptr && t_timer_place->passed_periods != 0);
}

unsigned take_timer_periods(const siginfo_t& info) {
  TimerPlace* sender = sender_of(info);
  if (sender == nullptr) return t_timer_place->passed_periods.exchange(0);
  unsigned periods = 0;
  sender->passers++;
  if (sender->is_live) periods = 1 + static_cast<unsigned>(std::max(0, timer_getoverrun(sender->timer)));
  if (periods != 0 && sender != t_timer_place && sender->passed_periods.fetch_add(periods) == 0)
    pthread_kill(sender->thread, info.si_signo);
  sender->passers--;
  return sender == t_timer_place ? periods : 0;
}

bool is_recorder_signal(const siginfo_t&) { return false; }

}  // namespace nfr::agent_port
