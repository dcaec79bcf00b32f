#pragma once

#include <signal.h>
#include <time.h>

#include "posix/agent/system.hpp"
#include "runtime/agent/agent_port.hpp"

namespace nfr::agent_port {

// What is cleared when a new thread takes the place of one that has ended.
struct ThreadLife : AgentThread {
  // The unused signal does not stand in for the borrowed one; see signal_mask.cpp.
  bool has_true_masks;

  // The alternate stack that the program believes it has.
  stack_t program_stack;

  // Of the last fault that went to a handler of the program's. It is stale once that handler has returned.
  void* handled_fault;
  // That handler was cramped, so the agent has none for SIGABRT until this thread's next sample.
  bool has_stepped_aside;
  // The last sample was blocked but for the mask of a waiting call; see masked_wait.hpp.
  bool was_sample_let_in;
  // How many samples in a row have made the thread repeat a wait that has a timeout.
  int repeated_waits;

  // From pthread_create to the new thread.
  void* (*routine)(void*);
  void* argument;
  ThreadId parent;
  size_t stack_size;

  int destructor_rounds;
};

// A thread's state. It lives at the top of the thread's alternate stack, and both are used again.
struct Thread : ThreadLife {
  std::atomic<Timer> timer = kNoTimer;
  Thread* next_of_all = nullptr;
  Thread* next_free = nullptr;
};

// Null on a thread that the agent did not see start.
Thread* current_thread();

void start_first_thread();
// In a forked child, where the calling thread alone is left and its timer is gone.
void restart_threads_in_child();
// For good. The agent's signal never arrives again.
void stop_all_timers();
// The sampling signal has changed.
void replace_all_timers();

// Whether the signal came from one of the agent's timers, or the recorder's.
bool is_timer_signal(const siginfo_t& info);

// The memory below `thread`.
stack_t agent_stack(const Thread& thread);
// Of the mappings that hold the threads' states and stacks, the first that ends above `address`.
MemoryRange next_thread_memory(Address address);

}  // namespace nfr::agent_port
