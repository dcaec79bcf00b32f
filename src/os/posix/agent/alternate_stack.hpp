#pragma once

// A thread has one alternate stack. It is the program's if one signal frame of a sample fits there, and
// otherwise the agent's, of which the program is told nothing. The agent's work never depends on more room
// in the program's: it moves to the agent's stack for that.

#include <signal.h>

#include "posix/agent/threads.hpp"

namespace nfr::agent_port {

// Gives the calling thread the agent's alternate stack, unless it has one that will do.
bool provide_alternate_stack(Thread& thread);
// Afterwards the thread has the alternate stack that the program believes in.
void withdraw_alternate_stack(Thread& thread);
// sigaltstack, as the program is to see it.
int change_alternate_stack(const stack_t* wanted, stack_t* old);

bool lies_on(const stack_t& stack, const void* address);
// These two make no system call, so they know only of the stacks that were set through the C library.
bool runs_on_program_stack(const Thread& thread);
bool runs_on_alternate_stack(const Thread& thread);

// Whether the caller runs on this stack, and another signal frame and its handler may not fit.
bool is_cramped(const stack_t& stack);
// Whether any thread has had an alternate stack on which the first handler is cramped.
bool has_seen_small_stack();

// For a signal handler that blocks all signals but faults. Runs `work` where there is room for it and for a
// fault within it, or not at all. `stack` is the thread's alternate stack.
void run_with_room(const stack_t& stack, void (*work)(void*), void* argument);

template <typename Work>
void run_with_room(const stack_t& stack, Work work) {
  run_with_room(
      stack, [](void* function) { (*static_cast<Work*>(function))(); }, &work);
}

}  // namespace nfr::agent_port
