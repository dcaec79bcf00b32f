#pragma once

// Calls that wait under a mask of their own.
//
// Where the sampling signal is truly blocked, as in a handler or by a call that no wrapper sees, a sample
// stays pending, and such a mask lets it in. The call then fails at once, before any handler of the program's
// has run.

#include <utility>

#include "posix/agent/libc.hpp"
#include "posix/agent/threads.hpp"

namespace nfr::agent_port {

// Without a mask this is a tail call, which keeps the agent out of the program's stacks.
template <typename Function, typename... Arguments>
int wait_under(const sigset_t* mask, Function wait, Arguments... arguments) {
  Thread* thread = mask != nullptr ? current_thread() : nullptr;
  if (thread == nullptr) return wait(arguments...);
  for (const int saved_errno = errno;; errno = saved_errno) {
    thread->was_sample_let_in = false;
    const int result = wait(arguments...);
    if (!std::exchange(thread->was_sample_let_in, false) || result >= 0 || errno != EINTR) return result;
  }
}

}  // namespace nfr::agent_port
