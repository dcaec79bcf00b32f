#pragma once

#include <signal.h>
#include <time.h>

#include "posix/agent/system.hpp"
#include "runtime/agent_port.hpp"

namespace nfr::agent_port {

// That the program believes it has blocked the sampling signal; see signal_mask.cpp.
struct BelievedBlock {
  // The signals that are truly blocked with it, one bit each. Without any, there is no belief.
  uint32_t witnesses;
  // The only witness is the unused signal, which the agent has blocked for the purpose.
  bool has_stand_in;
};

// A thread's state. It lives at the top of the thread's alternate stack, and both are used again.
struct Thread : AgentThread {
  timer_t timer;
  ExchangedFlag has_timer;

  BelievedBlock believed_block;
  // The signal is truly blocked and the timer stopped, because one of the program's own is pending.
  bool paused;

  // The alternate stack that the program believes it has.
  stack_t program_stack;

  // Of the last fault that went to a handler of the program's. It is stale once that handler has returned.
  const void* handled_fault;

  // From pthread_create to the new thread.
  void* (*routine)(void*);
  void* argument;
  ThreadId parent;
  size_t stack_size;

  int destructor_rounds;
  Thread* next_of_all;
  Thread* next_free;
};

// Null on a thread that the agent did not see start.
Thread* current_thread();

void start_first_thread();
// In a forked child, where the calling thread alone is left and its timer is gone.
void restart_threads_in_child();
// For good. The agent's signal never arrives again.
void stop_all_timers();

// Whether the signal came from one of the agent's timers.
bool is_timer_signal(const siginfo_t& info);

// The memory below `thread`.
stack_t agent_stack(Thread& thread);
// Gives the calling thread the agent's alternate stack, unless it has one that will do.
bool provide_alternate_stack(Thread& thread);
// Afterwards the thread has the alternate stack that the program believes in.
void withdraw_alternate_stack(Thread& thread);

}  // namespace nfr::agent_port
