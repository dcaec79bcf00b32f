#pragma once

#include "runtime/agent_port.hpp"
#include "transport/ring_writer.hpp"

namespace nfr::agent {

// The agent's state is global because signal handlers and wrapped functions are given nothing else.
// This is replaced only while the process has a single thread. Its control() is null without a recorder.
extern RingWriter g_ring;

// Copies at most `size` - 1 characters and a NUL, and returns how many bytes that took.
size_t copy_text(char* to, size_t size, const char* from);

// Tells the recorder of any modules that it does not know, and gives the list that holds now.
// False if the ring had no room for them.
bool current_module_list(const ThreadContext& context, uint32_t& list);
// For a new ring.
void forget_sent_modules();

// Starts the thread's timer at the interval that the recorder wants.
void start_timer(AgentThread& thread);

}  // namespace nfr::agent
