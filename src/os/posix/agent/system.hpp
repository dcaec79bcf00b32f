#pragma once

// What the agent needs of an operating system, under the names of the files that define it.
//
// os/posix/agent has each of these files in plain POSIX, with dl_iterate_phdr. A system replaces one by a
// file of the same name in its own `agent` directory, and then defines all that stands under that name. What
// is named in brackets is declared in runtime/agent/agent_port.hpp or event_port.hpp.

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

// ---- confinement.cpp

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

// ---- libc_variant.cpp

// The definition that the program would get without the agent, or null.
void* find_next_function(const char* name);
// False when in doubt.
bool is_single_threaded();
// Has `handler` called in exit(), as late as possible, with the status if the C library tells it.
using ExitHandler = void (*)(std::optional<int> status);
void call_on_exit(ExitHandler handler);

// ---- thread_facts.cpp

// The first thread may have the id of its process.
ThreadId current_thread_id();
// 0 if it is not known.
ThreadId thread_id_of(pthread_t thread);
void read_thread_name(char (&name)[16]);
void read_thread_times(Nanos& user, Nanos& system);
// Of all its threads.
Nanos read_process_time();

// ---- program_start.cpp

// The path of the running program and its arguments. Both stay valid.
void describe_program(ProcessDescription& process);
// Sets the stack bounds of the process's first thread.
void find_main_stack(AgentThread& thread);
// For a new thread whose descriptor does not mark the top of its stack, given its first frame. 0 if the stack
// is to count as of unknown extent.
Address guess_stack_top(Address frame);

// ---- system.cpp [resident_blocks]

// One that the system never sends, or at least that programs do not block on its own.
int unused_signal();
// One that the C library keeps for itself, and whose handler there ignores a timer's. Without one, sampling
// ends when the program shows a use for the borrowed signal.
int reserved_signal();
inline constexpr int kNoSignal = 0;
// The si_code that raise() gives.
int raised_signal_code();
// The most that the system takes of a stack to deliver one signal.
size_t signal_frame_size();

// The system fills no more of a mask than this, and some callers provide no more. A larger sigset_t has spare
// words, while NSIG may leave out the real-time signals of a smaller one.
inline constexpr size_t kSystemMaskSize = sizeof(sigset_t) <= 16 ? sizeof(sigset_t) : NSIG / CHAR_BIT;
// Masks and actions as the system has them, with the reserved signal, which the C library refuses.
struct SystemMask {
  unsigned long words[kSystemMaskSize / sizeof(long)];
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
// Both are false where there is no reserved signal.
bool get_system_action(int signal, SystemAction& action);
bool set_system_action(int signal, const SystemAction& action);

// Makes a signal that a handler has received pending again, for the thread or the process as it was sent.
void send_again(const siginfo_t& info, bool to_this_thread);
bool was_sent_to_thread(const siginfo_t& info);

// Whether the program runs with rights that whoever set its environment and arguments lacks.
bool is_privileged();
// Runs `work` in a copy of this process that is not its child. If the system allows, that raises no SIGCHLD.
bool run_as_orphan(void (*work)(const void*), const void* argument);

// ---- timers.cpp

using Timer = int;
inline constexpr Timer kNoTimer = -1;
// A timer of a thread's CPU time that sends it `signal`. Only where there is a reserved signal is this called
// in a signal handler, or for another thread. A handler may call all the rest.
Timer create_thread_timer(ThreadId thread, int signal);
void arm_timer(Timer timer, Nanos first, Nanos interval);
void delete_timer(Timer timer);
bool is_own_timer_signal(const siginfo_t& info);
// Once for each such signal: how many of the calling thread's intervals it stands for. That may be none.
unsigned take_timer_periods(const siginfo_t& info);
// Whether it comes from one of the recorder's timers.
bool is_recorder_signal(const siginfo_t& info);

// ---- interrupted_wait.cpp

// For the sampling handler: if its signal has cut a wait of the program's short, has that call made again.
void resume_interrupted_wait(Thread& thread, void* context);

// ---- tick_place.cpp

// Whether place_of_tick works. If not, time in the system would get no stacks beside the recorder's timers.
bool can_place_ticks();
// From the context of a signal that the agent's own timer has sent.
SampleOrigin place_of_tick(const void* context);

// ---- own_memory.cpp

struct MemoryRange {
  Address start;
  Address end;
};
inline constexpr MemoryRange kNoMemory{~Address{0}, ~Address{0}};
// Zeroed memory that is not locked, even if the program locks all its own. The first `guard` bytes cannot be
// touched. Null on failure.
void* map_own_memory(size_t size, size_t guard);

// ---- shared_memory.cpp [share_with_recorder, leave_shared_memory, release_shared_memory, is_cut]

// Makes the recorder look at the rings now. False if it has gone.
bool wake_recorder();
// False if there is no recorder to tell.
bool tell_of_events();

// ---- modules.cpp [first_module to describe_module]

// Fixes which modules count as loaded at the start.
void note_startup_modules();
// Has a dlopen of "libnfr.so", as by Python's ctypes, find the preloaded agent wherever that is installed.
void answer_to_plain_name();
// The path under which the agent's library was loaded; null if that was apart from the program, by dlmopen.
const char* agent_library();

// ---- program_fit.cpp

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

// ---- event_memory.cpp [make_event_memory, has_steady_cycle_counter, find_own_stack] and usdt.cpp
// [make_probe]

// ---- No system needs to replace these.

// Whether a sanitizer stands between the system and all signal handlers, which the agent cannot work through.
bool has_signal_interceptor();
// Once, with the first type of event: arranges for thread ends and forks to be told.
void prepare_for_events();

}  // namespace nfr::agent_port
