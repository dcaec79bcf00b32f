#pragma once

// Copies the frames of an interpreter that the program has loaded. It may run in a signal handler.

#include "agent/stack_capture.hpp"
#include "interpreters/chain.hpp"

namespace nfr::agent {

// For each module as it is told or forgotten, by one thread at a time.
void look_for_interpreter(agent_port::ModuleHandle module);
void forget_interpreter_in(Address dynamic_section);
// For a new ring.
void forget_told_code();

// Sends the frames ahead, and returns what the thread's next record has to say of them.
interpreters::ChainSummary send_chain(AgentThread& thread, const ThreadContext& context, const Frame& top,
                                      StackRange stack);
// For an application event with a stack that is about to be written.
void send_event_chain(uint64_t end_ticks, StackRange stack);

}  // namespace nfr::agent
