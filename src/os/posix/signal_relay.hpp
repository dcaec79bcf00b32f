#pragma once

#include <signal.h>

#include "posix/descriptor.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

// Passes the signals that this process receives on to its child, except those that reached the child anyway.
//
// Nothing in a signal tells whether it was sent to one process or to its whole group, and a second SIGINT
// means "stop at once" to many programs. So a witness process stands in the group, and is asked.
class SignalRelay {
 public:
  SignalRelay() = default;
  SignalRelay(const SignalRelay&) = delete;
  ~SignalRelay();

  // From here on signals are collected. They stay blocked until start().
  Status prepare();
  // In the forked child: restores the actions and the mask from before prepare().
  void restore_for_child() const;
  void start(pid_t child);

  // Ready when there is something to relay, or the child has changed state.
  int handle() const { return received_.get(); }
  void relay();
  // The child has stopped on `signal`. If that was job control, this process stops too, for its shell to see.
  void follow_stop(int signal);

 private:
  void start_witness();
  bool witness_received(int signal);

  sigset_t original_mask_{};
  sigset_t originally_ignored_{};
  Descriptor received_;
  Descriptor collector_;
  Descriptor witness_channel_;
  pid_t witness_ = -1;
  pid_t child_ = -1;
  bool stop_requested_ = false;
};

}  // namespace nfr::os
