// Keeps the sampling signal deliverable while the program believes that it has blocked it.
//
// Masks also change where no wrapper sees it: when a handler returns, in siglongjmp and swapcontext, by a raw
// system call. So the belief is stored with the other signals that were blocked at the time, and lapses when
// any of those turns out to be unblocked.

#include "posix/agent/signal_mask.hpp"

#include <cstring>

#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/signal_actions.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

// The system fills no more of a mask than this, and some callers provide no more.
constexpr size_t kSystemMaskSize = NSIG / 8;

bool has_sampling_signal(const sigset_t& set) { return sigismember(&set, kSamplingSignal) == 1; }

uint32_t other_signals(const sigset_t& set) {
  uint32_t bits = 0;
  for (int signal = 1; signal < 32; signal++) {
    const bool counts = signal != kSamplingSignal && signal != SIGKILL && signal != SIGSTOP;
    if (counts && sigismember(&set, signal) == 1) bits |= 1U << signal;
  }
  return bits;
}

bool believes_blocked(const Thread& thread, const sigset_t& true_mask) {
  const uint32_t witnesses = thread.believed_block.witnesses;
  return witnesses != 0 && (witnesses & ~other_signals(true_mask)) == 0;
}

sigset_t true_mask() {
  sigset_t mask;
  sigemptyset(&mask);
  libc().pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return mask;
}

sigset_t only(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  return set;
}

void truly(int how, int signal = kSamplingSignal) {
  const sigset_t set = only(signal);
  libc().pthread_sigmask(how, &set, nullptr);
}

sigset_t believed_mask(const Thread& thread, sigset_t mask) {
  if (!believes_blocked(thread, mask)) return mask;
  sigaddset(&mask, kSamplingSignal);
  if (thread.believed_block.has_stand_in) sigdelset(&mask, unused_signal());
  return mask;
}

// The belief comes first, since a signal of the program's may arrive as soon as the mask changes.
int set_believed_mask(Thread& thread, sigset_t mask) {
  thread.believed_block = {};
  if (has_sampling_signal(mask)) {
    const bool needs_stand_in = other_signals(mask) == 0;
    if (needs_stand_in) sigaddset(&mask, unused_signal());
    thread.believed_block = {other_signals(mask), needs_stand_in};
    if (!thread.paused) sigdelset(&mask, kSamplingSignal);
  }
  const int error = libc().pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  resume_after_pause(thread);
  return error;
}

sigset_t changed(sigset_t mask, int how, const sigset_t& set) {
  if (how == SIG_SETMASK) return set;
  for (int signal = 1; signal < NSIG; signal++) {
    if (sigismember(&set, signal) == 1) (how == SIG_BLOCK ? sigaddset : sigdelset)(&mask, signal);
  }
  return mask;
}

int change_mask(int how, const sigset_t* set, sigset_t* old) {
  Thread* thread = current_thread();
  const bool named = set != nullptr && has_sampling_signal(*set);
  const bool valid = set == nullptr || how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK;
  if (thread == nullptr || !valid || !(named || thread->believed_block.witnesses != 0)) {
    return libc().pthread_sigmask(how, set, old);
  }

  const ErrnoKeeper errno_keeper;
  const sigset_t system = true_mask();
  const sigset_t before = believed_mask(*thread, system);
  if (set != nullptr) {
    const sigset_t after = changed(before, how, *set);
    // A true block comes from a handler's mask or a context, and ends with it.
    const bool stays_truly_blocked =
        has_sampling_signal(system) && has_sampling_signal(after) && !thread->paused;
    const int error = stays_truly_blocked || !owns_agent_state()
                          ? libc().pthread_sigmask(SIG_SETMASK, &after, nullptr)
                          : set_believed_mask(*thread, after);
    if (error != 0) return error;
  }
  if (old != nullptr) std::memcpy(old, &before, kSystemMaskSize);
  return 0;
}

// Under a true block the timer's signal waits like any other.
void discard_pending_timer_signal() {
  const ErrnoKeeper errno_keeper;
  const sigset_t wanted = only(kSamplingSignal);
  const timespec now{};
  siginfo_t info;
  if (libc().sigtimedwait(&wanted, &info, &now) == kSamplingSignal && !is_timer_signal(info)) {
    send_again(info, was_sent_to_thread(info));
  }
}

// Some kernels raise a timer's signal in mid-call, where a wait for it would take it.
int wait_for_signal(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  siginfo_t received;
  int signal = 0;
  do {
    signal = libc().sigtimedwait(set, &received, timeout);
  } while (signal == kSamplingSignal && is_timer_signal(received));
  if (signal > 0 && info != nullptr) *info = received;
  if (Thread* thread = current_thread(); signal == kSamplingSignal && thread != nullptr)
    resume_after_pause(*thread);
  return signal;
}

}  // namespace

void take_over_mask(Thread& thread) {
  if (const sigset_t mask = true_mask(); has_sampling_signal(mask))
    set_believed_mask(thread, believed_mask(thread, mask));
}

void give_back_mask(const Thread& thread) {
  if (thread.believed_block.witnesses == 0) return;
  const sigset_t mask = believed_mask(thread, true_mask());
  libc().pthread_sigmask(SIG_SETMASK, &mask, nullptr);
}

bool hold_back_if_blocked(const siginfo_t& info, sigset_t& interrupted_mask) {
  Thread* thread = current_thread();
  // Delivered in spite of the mask: the program opened it for the length of sigsuspend or ppoll.
  if (thread == nullptr || has_sampling_signal(interrupted_mask)) return false;
  if (!believes_blocked(*thread, interrupted_mask) || !may_make(Calls::signals) || !owns_agent_state())
    return false;
  thread->paused = true;
  set_timer(*thread, 0, 0);
  sigaddset(&interrupted_mask, kSamplingSignal);
  send_again(info, was_sent_to_thread(info));
  return true;
}

// If the program's signal is still pending, it arrives at once and pauses the thread again.
void resume_after_pause(Thread& thread) {
  if (!thread.paused) return;
  const ErrnoKeeper errno_keeper;
  thread.paused = false;
  set_timer(thread, thread.interval, thread.interval);
  truly(SIG_UNBLOCK);
}

TrueSignalMask::TrueSignalMask() {
  const Thread* thread = current_thread();
  changed_ = thread != nullptr && thread->believed_block.witnesses != 0;
  if (!changed_) return;
  system_mask_ = true_mask();
  give_back_mask(*thread);
}

TrueSignalMask::~TrueSignalMask() {
  if (changed_) libc().pthread_sigmask(SIG_SETMASK, &system_mask_, nullptr);
}

}  // namespace nfr::agent_port

using namespace nfr::agent_port;

NFR_EXPORT int pthread_sigmask(int how, const sigset_t* set, sigset_t* old) {
  return change_mask(how, set, old);
}

NFR_EXPORT int sigprocmask(int how, const sigset_t* set, sigset_t* old) {
  const int error = change_mask(how, set, old);
  if (error == 0) return 0;
  errno = error;
  return -1;
}

NFR_EXPORT int sigpending(sigset_t* pending) {
  const int result = libc().sigpending(pending);
  const Thread* thread = current_thread();
  if (result != 0 || thread == nullptr || thread->paused || !has_sampling_signal(*pending)) return result;
  discard_pending_timer_signal();
  return libc().sigpending(pending);
}

NFR_EXPORT int sigtimedwait(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  return wait_for_signal(set, info, timeout);
}

NFR_EXPORT int sigwaitinfo(const sigset_t* set, siginfo_t* info) {
  return wait_for_signal(set, info, nullptr);
}

NFR_EXPORT int sigwait(const sigset_t* set, int* signal) {
  const ErrnoKeeper errno_keeper;
  for (;;) {
    const int received = wait_for_signal(set, nullptr, nullptr);
    if (received > 0) {
      *signal = received;
      return 0;
    }
    if (errno != EINTR) return errno;
  }
}
