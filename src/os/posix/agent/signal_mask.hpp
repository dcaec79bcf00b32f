#pragma once

#include <signal.h>

#include "posix/agent/threads.hpp"

namespace nfr::agent_port {

// For a thread that the agent adopts: a true block of the borrowed signal becomes a believed one.
void take_over_mask(Thread& thread);
// The reverse.
void give_back_mask(const Thread& thread);

// For the borrowed signal's handler, when the signal is the program's own. If the program believes it
// blocked, this makes it pending again and truly blocked on return, and returns true.
bool hold_back_if_blocked(const siginfo_t& info, sigset_t& interrupted_mask);
// The program is going to collect these signals where no wrapper sees it.
void before_collecting(const sigset_t& signals);
// Under a true block a timer's signal waits like any other.
void discard_pending_timer_signal();

// While it lives, the thread has the mask that the program believes in, for others to inherit.
class TrueSignalMask {
 public:
  TrueSignalMask();
  TrueSignalMask(const TrueSignalMask&) = delete;
  ~TrueSignalMask();

 private:
  Thread* thread_;
  bool changed_ = false;
  SystemMask mask_before_{};
};

// While it lives, no handler runs on the thread but for a fault.
class SignalsBlocked {
 public:
  SignalsBlocked();
  SignalsBlocked(const SignalsBlocked&) = delete;
  ~SignalsBlocked();

 private:
  SystemMask mask_before_{};
};

}  // namespace nfr::agent_port
