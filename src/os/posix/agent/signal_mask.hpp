#pragma once

#include <signal.h>

#include "posix/agent/threads.hpp"

namespace nfr::agent_port {

// For a thread that the agent adopts: a true block of the sampling signal becomes a believed one.
void take_over_mask(Thread& thread);
// The reverse.
void give_back_mask(const Thread& thread);

// For the sampling signal's handler, when the signal is the program's own. If the program believes it
// blocked, this makes it pending again and truly blocked on return, pauses sampling, and returns true.
bool hold_back_if_blocked(const siginfo_t& info, sigset_t& interrupted_mask);
void resume_after_pause(Thread& thread);

// While it lives, the thread has the mask that the program believes in, for others to inherit.
class TrueSignalMask {
 public:
  TrueSignalMask();
  TrueSignalMask(const TrueSignalMask&) = delete;
  ~TrueSignalMask();

 private:
  bool changed_ = false;
  sigset_t system_mask_{};
};

}  // namespace nfr::agent_port
