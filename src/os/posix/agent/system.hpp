#pragma once

// What the POSIX agent needs from one operating system.

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <time.h>

#include <atomic>
#include <climits>

#include "runtime/agent/agent_port.hpp"

// For a function that may be entered with the stack aligned as it happened to be, as qemu-user enters a
// signal handler.
#if __has_attribute(force_align_arg_pointer)
#define NFR_REALIGNS_STACK [[gnu::force_align_arg_pointer]]
#else
#define NFR_REALIGNS_STACK
#endif

namespace nfr::agent_port {

struct Thread;

// A whole word: on some CPUs exchanging a byte takes libatomic, which the agent must not bring along.
using ExchangedFlag = std::atomic<int>;

// The groups of system calls that the agent makes. A program can forbid itself any of them.
enum class Calls {
  // Each of the first five needs those before it.
  // Returning from the sampling handler.
  kSampling,
  // Actions, masks, alternate stacks, timers, and telling who is calling.
  kSignals,
  // Setting up and taking down a thread.
  kThreads,
  // Making a ring and handing it over.
  kProcesses,
  // Loading the agent into another program.
  kPrograms,

  // Asking which pages are in memory.
  kResidency,
  // Giving pages back.
  kRelease,
  // Locking the program's memory without the agent's.
  kLocking,
  // Making the memory for the program's own events.
  kEvents,
  // Making a USDT probe.
  kProbes,
  // Asking what kind of thing a descriptor leads to, and for its name.
  kDescriptors,
  kNames,
};
bool may_make(Calls calls);
// For a sandbox that was there before the agent.
void forbid(Calls calls);

// The definition that the program would get without the agent, or null.
void* find_next_function(const char* name);

ThreadId current_thread_id();
// False when in doubt.
bool is_single_threaded();
ThreadId thread_id_of(pthread_t thread);
void read_thread_name(char (&name)[16]);
void read_thread_times(Nanos& user, Nanos& system);
// Sets the stack bounds of the process's first thread.
void find_main_stack(AgentThread& thread);
// A signal below 32 that the system never sends.
int unused_signal();
// One that the C library keeps for itself, and whose handler there ignores a timer's.
int reserved_signal();
// The si_code that raise() gives.
int raised_signal_code();
// The most that the system takes of a stack to deliver one signal.
size_t signal_frame_size();

// Masks and actions as the system has them, with the reserved signal, which the C library refuses.
struct SystemMask {
  unsigned long words[NSIG / CHAR_BIT / sizeof(long)];
};
void set_system_mask(const SystemMask& mask, SystemMask* old);
inline void set_system_mask(const sigset_t& signals, SystemMask* old) {
  SystemMask mask;
  __builtin_memcpy(&mask, &signals, sizeof mask);
  set_system_mask(mask, old);
}
struct SystemAction {
  void (*handler)(int, siginfo_t*, void*);
  unsigned long rest[7];
};
bool get_system_action(int signal, SystemAction& action);
bool set_system_action(int signal, const SystemAction& action);

// The timers take no memory, so a signal handler may make one.
using Timer = int;
inline constexpr Timer kNoTimer = -1;
// A timer of a thread's CPU time that sends it `signal` with `tag` as the value.
Timer create_thread_timer(ThreadId thread, int signal, void* tag);
void arm_timer(Timer timer, Nanos first, Nanos interval);
void delete_timer(Timer timer);
// For the sampling handler: if its signal has cut a wait of the program's short, has that call made again.
void resume_interrupted_wait(Thread& thread, void* context);
// Makes a signal that a handler has received pending again, for the thread or the process as it was sent.
void send_again(const siginfo_t& info, bool to_this_thread);
bool was_sent_to_thread(const siginfo_t& info);

struct MemoryRange {
  Address start;
  Address end;
};
inline constexpr MemoryRange kNoMemory{~Address{0}, ~Address{0}};
// Zeroed memory that is not locked, even if the program locks all its own. The first `guard` bytes cannot be
// touched. Null on failure.
void* map_own_memory(size_t size, size_t guard);

// The path of the running program and its arguments. Both stay valid.
void describe_program(ProcessDescription& process);
// Whether the program runs with rights that whoever set its environment and arguments lacks.
bool is_privileged();
// Whether a sanitizer stands between the system and all signal handlers, which the agent cannot work through.
bool has_signal_interceptor();
// Runs `work` in a copy of this process that is not its child and whose start raises no SIGCHLD.
bool run_as_orphan(void (*work)(const void*), const void* argument);
// Has `handler` called in exit(), as late as possible, with the status if the C library tells it.
using ExitHandler = void (*)(std::optional<int> status);
void call_on_exit(ExitHandler handler);
// Makes the recorder look at the rings now. False if it has gone.
bool wake_recorder();
// False if there is no recorder to tell.
bool tell_of_events();
// Once, with the first type of event: arranges for thread ends and forks to be told.
void prepare_for_events();
// Fixes which modules count as loaded at the start.
void note_startup_modules();
// A program as the calls of the exec family name it.
struct Program {
  // Empty for the descriptor's own file.
  const char* path;
  // A name without a slash is looked for in PATH.
  bool search_path = false;
  int directory = AT_FDCWD;
  // It runs in a new process, and not in the place of the caller.
  bool is_spawned = false;
};
enum class ProgramFit {
  kTakesAgent,
  // It ignores the agent's library, and hands it on to its children.
  kStatic,
  // It would fail on the library, or that cannot be found out.
  kUnfit
};
ProgramFit fit_of(const Program& program);

// Whether place_of_tick works. If not, time in the system would get no stacks beside the recorder's timers.
bool can_place_ticks();
// From the context of a signal that the agent's own timer has sent.
SampleOrigin place_of_tick(const void* context);
// Whether it comes from one of the recorder's timers.
bool is_recorder_signal(const siginfo_t& info);
// Of all its threads.
Nanos read_process_time();
// Has a dlopen of "libnfr.so", as by Python's ctypes, find the preloaded agent wherever that is installed.
void answer_to_plain_name();
// The path under which the agent's library was loaded; null if that was apart from the program, by dlmopen.
const char* agent_library();

}  // namespace nfr::agent_port
