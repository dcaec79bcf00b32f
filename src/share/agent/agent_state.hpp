#pragma once

#include <optional>

#include "runtime/agent/agent_port.hpp"
#include "transport/ring_writer.hpp"

namespace nfr::agent {

// The agent's state is global because signal handlers and wrapped functions are given nothing else.
// This is replaced only while the process has a single thread. Its control() is null without a recorder.
extern RingWriter g_ring;

// Notes what a child of the coming fork must know: a daemon's parent may have exited, and its ring been
// closed, before the child runs.
void plan_fork();
// In that child. Nothing if there was no recording.
std::optional<Nanos> interval_at_fork();

// Copies at most `size` - 1 characters and a NUL, and returns how many bytes that took.
size_t copy_text(char* to, size_t size, const char* from);

// Tells the recorder of the modules that have come and gone, at a cost that does not depend on how many stay.
// Nothing if the ring had no room for that.
std::optional<ModuleKnowledge> tell_of_modules(const ThreadContext& context);
// For a new ring.
void forget_told_modules();

// Before a process's ring is replaced or let go, and when the new one is formatted but not yet handed over.
void leave_hooks();
void begin_hooks(RingControl& control, std::span<char> heap_slots);

}  // namespace nfr::agent
