// Keeps the borrowed signal deliverable in a thread that blocks all signals.
//
// Masks also change where no wrapper sees it: when a handler returns, in siglongjmp and swapcontext. So the
// belief lies in the mask itself, where a signal that nobody uses stands in for the borrowed one. A program
// that treats the two differently has a use for one of them, and gets true masks from then on.

#include "posix/agent/signal_mask.hpp"

#include <cstring>

#include "posix/agent/alternate_stack.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/recorder_timers.hpp"
#include "posix/agent/sampling_signal.hpp"
#include "posix/agent/signal_set.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

bool tells_them_apart(const sigset_t& set) {
  return contains(set, kBorrowedSignal) != contains(set, unused_signal());
}

bool is_only_believed_blocked(const Thread& thread, const sigset_t& mask) {
  return !thread.has_true_masks && contains(mask, unused_signal()) && !contains(mask, kBorrowedSignal);
}

sigset_t true_mask() {
  sigset_t mask{};
  change_true_mask(SIG_BLOCK, nullptr, &mask);
  return mask;
}

void truly(int how) {
  const sigset_t set = only(kBorrowedSignal);
  change_true_mask(how, &set, nullptr);
}

// In a handler on an alternate stack, the block may be the agent's own; see signal_actions.cpp.
void show_as_believed(const Thread& thread, sigset_t& mask) {
  if (is_only_believed_blocked(thread, mask)) set_member(mask, kBorrowedSignal, true);
  if (!has_yielded_signal() && !contains(mask, unused_signal()) && runs_on_alternate_stack(thread))
    set_member(mask, kBorrowedSignal, false);
  set_member(mask, reserved_signal(), false);
}

// A handler that leaves its alternate stack by longjmp takes its mask along. The program then unblocks its
// own signal, but knows nothing of the agent's.
void drop_stale_shield(const Thread& thread, sigset_t& before) {
  if (!contains(before, sampling_signal()) || contains(before, unused_signal()) ||
      runs_on_alternate_stack(thread))
    return;
  set_member(before, sampling_signal(), false);
  sigset_t mask = true_mask();
  set_member(mask, sampling_signal(), false);
  set_system_mask(mask, nullptr);
}

int change_mask_telling_apart(Thread& thread, int how, const sigset_t& set, sigset_t& before) {
  yield_borrowed_signal();
  give_back_mask(thread);
  const bool blocks_stand_in_alone = contains(set, unused_signal()) != (how == SIG_UNBLOCK);
  const int error = change_true_mask(how, &set, &before);
  if (error == 0 && blocks_stand_in_alone && owns_agent_state() &&
      is_only_believed_blocked(thread, true_mask()))
    thread.has_true_masks = true;
  return error;
}

int change_mask(int how, const sigset_t* wanted, sigset_t* old) {
  Thread* thread = current_thread();
  if (thread == nullptr) return change_true_mask(how, wanted, old);

  const ErrnoKeeper errno_keeper;
  sigset_t set{};
  sigset_t before{};
  if (wanted != nullptr) std::memcpy(&set, wanted, kSystemMaskSize);
  int error = 0;
  if (tells_them_apart(set)) {
    error = change_mask_telling_apart(*thread, how, set, before);
  } else {
    if (!has_yielded_signal()) {
      const bool is_shielded = runs_on_program_stack(*thread);
      if (how == SIG_SETMASK || how == SIG_BLOCK || is_shielded)
        set_member(set, kBorrowedSignal, is_shielded && how == SIG_SETMASK);
    }
    error = change_true_mask(how, wanted != nullptr ? &set : nullptr, &before);
    if (error == 0 && wanted != nullptr && how == SIG_UNBLOCK) drop_stale_shield(*thread, before);
    show_as_believed(*thread, before);
  }
  if (error == 0 && old != nullptr) std::memcpy(old, &before, kSystemMaskSize);
  return error;
}

// Some kernels raise a timer's signal in mid-call, where a wait for it would take it.
int wait_for_signal(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  siginfo_t received;
  int signal = 0;
  do {
    signal = libc().sigtimedwait(set, &received, timeout);
  } while (signal > 0 && is_timer_signal(received));
  if (signal > 0 && info != nullptr) *info = received;
  return signal;
}

}  // namespace

void take_over_mask(Thread& thread) {
  const sigset_t mask = true_mask();
  if (tells_them_apart(mask)) yield_borrowed_signal();
  thread.has_true_masks = is_only_believed_blocked(thread, mask);
  if (!has_yielded_signal() && contains(mask, kBorrowedSignal)) truly(SIG_UNBLOCK);
}

void give_back_mask(const Thread& thread) {
  if (is_only_believed_blocked(thread, true_mask())) truly(SIG_BLOCK);
}

bool hold_back_if_blocked(const siginfo_t& info, sigset_t& interrupted_mask) {
  const Thread* thread = current_thread();
  if (thread == nullptr || !is_only_believed_blocked(*thread, interrupted_mask) || !may_make(Calls::kSignals))
    return false;
  yield_borrowed_signal();
  set_member(interrupted_mask, kBorrowedSignal, true);
  send_again(info, was_sent_to_thread(info));
  return true;
}

void before_collecting(const sigset_t& signals) {
  if (!contains(signals, kBorrowedSignal)) return;
  yield_borrowed_signal();
  if (const Thread* thread = current_thread(); thread != nullptr && may_make(Calls::kSignals))
    give_back_mask(*thread);
}

void discard_pending_timer_signal() {
  const ErrnoKeeper errno_keeper;
  const sigset_t wanted = only(sampling_signal());
  const timespec now{};
  siginfo_t info;
  if (libc().sigtimedwait(&wanted, &info, &now) > 0 && !is_timer_signal(info))
    send_again(info, was_sent_to_thread(info));
}

TrueSignalMask::TrueSignalMask() : thread_(current_thread()) {
  if (thread_ == nullptr || !may_make(Calls::kSignals)) return;
  const sigset_t system = true_mask();
  sigset_t believed = system;
  show_as_believed(*thread_, believed);
  changed_ = std::memcmp(&system, &believed, kSystemMaskSize) != 0;
  if (!changed_) return;
  // The change may take a handler's shield away.
  if (runs_on_program_stack(*thread_)) {
    set_timer(*thread_, 0, 0);
    dismiss_recorder_timers();
  }
  set_system_mask(believed, &mask_before_);
}

TrueSignalMask::~TrueSignalMask() {
  if (!changed_) return;
  const ErrnoKeeper errno_keeper;
  set_system_mask(mask_before_, nullptr);
  if (runs_on_program_stack(*thread_)) agent::start_timer(*thread_);
}

SignalsBlocked::SignalsBlocked() { set_system_mask(all_but_memory_faults(), &mask_before_); }

SignalsBlocked::~SignalsBlocked() { set_system_mask(mask_before_, nullptr); }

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
  if (result != 0 || current_thread() == nullptr || !contains(*pending, sampling_signal())) return result;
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
