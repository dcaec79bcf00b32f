#pragma once

// The seam inside libnfr. All of it runs in the recorded program: libc only, no allocation, no output.

#include <cstddef>
#include <optional>
#include <span>

#include "runtime/agent/sample_origin.hpp"
#include "runtime/cpu/top_frame.hpp"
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
  // Counted by that timer, and not yet told.
  Nanos untold_time;
  // A timer of the recorder's has fired since.
  bool has_recorder_timer;
  SentStack sent_stack;
  // See interpreters::ThreadPlace.
  Address interpreter_hint;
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
  ProcessId process;
  ProcessId parent;
  bool forked;
  const char* executable;
  // As it was given to exec, which may have been a script or a link.
  const char* started_as;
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
// In a forked child, before all else. If it is one of the brief ones, it lets go of its parent's ring and
// does not join; see transport/brief_children.hpp.
bool leave_out_this_fork();
// Whether a program that is about to be run should have the agent.
bool is_wanted_in(const char* path);
// In a forked child that may not even try: it must leave its parent's ring alone.
void on_fork_without_recording();
// In a new program, once crash protection works.
void on_program_loaded();
// These two run on the thread itself.
void on_thread_start(AgentThread& thread, ThreadId parent, const char* name);
void on_thread_end(const AgentThread& thread, Nanos user_time, Nanos system_time);
void on_thread_name(ThreadId thread, const char* name);
// Starts the thread's timer at the interval that the recorder wants.
void start_timer(AgentThread& thread);
// In a signal handler, when the thread has used `periods` more intervals of CPU time. That is 0 for a timer
// of the recorder's.
void on_timer(AgentThread& thread, const ThreadContext& context, SampleOrigin origin, unsigned periods);
// Says whether the port takes the signals of such timers; see runtime/process/signal_timers.hpp. At first it
// does not.
void welcome_recorder_timers(bool is_welcome);
// Whether some may still fire.
bool has_recorder_timers();
// What marks their signals; 0 if there have been none.
uint32_t recorder_timer_tag();
// Before another program is run, in this process or in a child. `static_path` is empty unless it is static.
void before_exec(bool is_own, const char* static_path);
// As late as possible, with the CPU time of the whole process.
void on_process_end(Nanos cpu_time);
// In the handler of a signal that is going to end the program.
void on_crash(AgentThread& thread, const ThreadContext& context, int signal, int code, Address address);
// In exit(), if the program started the recorder itself. The recorder answers by closing the ring.
void on_exit(std::optional<int> status);
// False once the recorder has said that it wants no more, or has died.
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

// Unmaps that memory in a forked child.
void leave_shared_memory();
// Gives that memory back to the system, but for its first page. It stays mapped, and reads as zeros.
void release_shared_memory();
// Whether this value of the word that the recorder has tied says that the recorder has died.
bool is_cut(uint32_t lifeline);

// Carries out -XX flags, starting a recorder if there is none. Ends the program if they cannot be honoured.
void start_recordings(std::span<const char* const> flags);

// Sets the thread's CPU timer and `thread.interval`. Two zeros stop it and leave that field.
void set_timer(AgentThread& thread, Nanos first, Nanos interval);

// Whether a fault in this signal handler (outside one, the context is null) would reach
// ThreadCrashProtection; it arranges that if it can. `expect_fault` also rules out, at the price of a system
// call, that the program took the fault handler away behind the C library's back.
bool can_catch_faults(const ThreadContext& context, bool expect_fault);

// Which of `count` blocks of kMemoryBlock bytes, up to 32, are in memory: a bit for each. Reading another one
// could wait for a disk or for the program itself, or reach a device. Only the first if the system will not
// say.
inline constexpr Address kMemoryBlock = 4096;
uint32_t resident_blocks(Address first, uint32_t count);

// The loader's list of modules, to which it appends. These take no lock, so a module that was loaded since
// the start may be freed underfoot: touch those under crash protection.
using ModuleHandle = const void*;
ModuleHandle first_module();
// It and all before it stay loaded.
ModuleHandle last_startup_module();
// Null at the end.
ModuleHandle next_module(ModuleHandle module);
// False for a module that has been unloaded, unless another has taken over its handle.
bool is_listed(ModuleHandle module);
// While it is, a listed module may be unmapped.
bool is_loader_unloading();
LoadedModule describe_module(ModuleHandle module);
// The address of a symbol that the module exports. 0 if it has none, or the port cannot tell.
Address find_export(ModuleHandle module, const char* name);

// The calling thread as the C library knows it.
Address own_thread_handle();
// For a capture outside a signal handler. Runs `work` with the calling thread's state and errno kept, while
// no handler can interrupt it. Does nothing in a child of vfork, or where a sandbox forbids it.
void run_uninterrupted(void (*work)(AgentThread&, const void*), const void* argument);

}  // namespace agent_port
}  // namespace nfr
