// Keeps the sampling signal deliverable while the program believes that it has blocked it.
//
// Masks also change where no wrapper sees it: when a handler returns, in siglongjmp and swapcontext, by a raw
// system call. So the belief is stored with the other signals that were blocked at the time, and lapses when
// any of those turns out to be unblocked.

#include "posix/agent/signal_mask.hpp"

#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/signal_actions.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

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
  return thread.blocks_sampling_signal && (thread.blocked_alongside & ~other_signals(true_mask)) == 0;
}

sigset_t true_mask() {
  sigset_t mask;
  sigemptyset(&mask);
  libc().pthread_sigmask(SIG_BLOCK, nullptr, &mask);
  return mask;
}

void truly(int how) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, kSamplingSignal);
  libc().pthread_sigmask(how, &only, nullptr);
}

int change_mask(int how, const sigset_t* set, sigset_t* old) {
  Thread* thread = current_thread();
  const bool named = set != nullptr && has_sampling_signal(*set);
  const bool valid = set == nullptr || how == SIG_BLOCK || how == SIG_UNBLOCK || how == SIG_SETMASK;
  if (thread == nullptr || !valid || !(named || thread->blocks_sampling_signal) || !owns_agent_state()) {
    return libc().pthread_sigmask(how, set, old);
  }

  sigset_t before = true_mask();
  const bool believed = believes_blocked(*thread, before);
  if (set != nullptr) {
    const uint32_t others = other_signals(before);
    const uint32_t changed = other_signals(*set);
    thread->blocks_sampling_signal = how == SIG_SETMASK ? named : named ? how == SIG_BLOCK : believed;
    thread->blocked_alongside = how == SIG_SETMASK ? changed
                                : how == SIG_BLOCK ? others | changed
                                                   : others & ~changed;
    sigset_t passed = *set;
    if (how != SIG_UNBLOCK && !thread->paused) sigdelset(&passed, kSamplingSignal);
    if (const int error = libc().pthread_sigmask(how, &passed, nullptr); error != 0) return error;
    resume_after_pause(*thread);
  }
  if (believed) sigaddset(&before, kSamplingSignal);
  if (old != nullptr) *old = before;
  return 0;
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
  const sigset_t mask = true_mask();
  if (!has_sampling_signal(mask)) return;
  thread.blocks_sampling_signal = true;
  thread.blocked_alongside = other_signals(mask);
  truly(SIG_UNBLOCK);
}

void give_back_mask(const Thread& thread) {
  if (thread.blocks_sampling_signal && believes_blocked(thread, true_mask())) truly(SIG_BLOCK);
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
  if (thread == nullptr || !thread->blocks_sampling_signal) return;
  const sigset_t mask = true_mask();
  blocked_ = !has_sampling_signal(mask) && believes_blocked(*thread, mask);
  if (blocked_) truly(SIG_BLOCK);
}

TrueSignalMask::~TrueSignalMask() {
  if (blocked_) truly(SIG_UNBLOCK);
}

}  // namespace nfr::agent_port

using namespace nfr::agent_port;

NFR_EXPORT int pthread_sigmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  return change_mask(how, set, old);
}

NFR_EXPORT int sigprocmask(int how, const sigset_t* set, sigset_t* old) noexcept {
  const int error = change_mask(how, set, old);
  if (error == 0) return 0;
  errno = error;
  return -1;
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
