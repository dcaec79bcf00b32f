#pragma once

// The seam inside libnfr. All of it runs in the recorded program: libc only, no allocation, no output.

#include <cstddef>
#include <optional>
#include <span>

#include "runtime/top_frame.hpp"
#include "utilities/time.hpp"

namespace nfr {

// What the recorder has of a thread's stack; see agent/stack_blocks.hpp.
struct SentStack {
  uint32_t sequence;
  uint32_t known;
  uint64_t fingerprints[32];
};

// What the shared code knows of a thread. The port owns it, from on_thread_start to on_thread_end.
struct AgentThread {
  ThreadId id;
  // The part of its own stack that is surely mapped above any stack pointer inside it.
  Address stack_low;
  Address stack_high;
  // What the thread's timer is set to.
  Nanos interval;
  SentStack sent_stack;
};

struct LoadedModule {
  // As the loader has it; empty for the program itself.
  const char* path;
  // What the loader added to the addresses in the file.
  Address bias;
  // Where the file's first bytes should be mapped.
  Address header;
  Address dynamic_section;
};

struct ProcessDescription {
  ProcessId parent;
  bool forked;
  const char* executable;
  const char* directory;
  // Each argument ends with a NUL.
  const char* arguments;
  size_t arguments_size;
};

// What the port calls. The shared code implements it.
namespace agent {

// In a new program, and again in each forked child, before any other call. False means no recording.
bool on_process_start(const ProcessDescription& process, Nanos first_interval);
void before_fork();
// In a forked child that may not even try: it must leave its parent's ring alone.
void on_fork_without_recording();
// In a new program, once crash protection works.
void on_program_loaded();
// These two run on the thread itself.
void on_thread_start(AgentThread& thread, ThreadId parent, const char* name);
void on_thread_end(const AgentThread& thread, Nanos user_time, Nanos system_time);
void on_thread_name(ThreadId thread, const char* name);
// In a signal handler, when the thread has used `periods` more intervals of CPU time.
void on_timer(AgentThread& thread, const ThreadContext& context, unsigned periods);
// In the handler of a signal that is going to end the program.
void on_crash(AgentThread& thread, const ThreadContext& context, int signal, int code, Address address);
// In exit(), if the program started the recorder itself. The recorder answers by closing the ring.
void on_exit(std::optional<int> status);
// False once the recorder has said that it wants no more.
bool is_recording();

}  // namespace agent

// What the shared code calls. The port implements it.
namespace agent_port {

struct SharedMemory {
  void* start;
  size_t size;
};

// Zeroed memory of a power of two, up to `wanted` bytes, which `prepare` fills before the recorder sees
// it. It replaces the memory of an earlier call. Never waits for the recorder. Null on failure.
SharedMemory share_with_recorder(size_t wanted, void (*prepare)(SharedMemory, const void*),
                                 const void* argument);

// Carries out -XX flags, starting a recorder if there is none. Ends the program if they cannot be honoured.
void start_recordings(std::span<const char* const> flags);

// Sets the calling thread's CPU timer and `thread.interval`. Two zeros stop it and leave that field.
void set_timer(AgentThread& thread, Nanos first, Nanos interval);

// Whether a fault in this signal handler (outside one, the context is null) would reach
// ThreadCrashProtection; it arranges that if it can. `expect_fault` also rules out, at the price of a system
// call, that the program took the fault handler away behind the C library's back.
bool can_catch_faults(const ThreadContext& context, bool expect_fault);

enum class Modules { startup, loaded_since_start };
// Takes no lock, so the modules loaded since the start may change or be freed underfoot: walk those under
// crash protection. `visit` returns false to stop.
void for_each_module(Modules which, bool (*visit)(const LoadedModule&, void*), void* argument);
bool has_loaded_modules();

}  // namespace agent_port
}  // namespace nfr
