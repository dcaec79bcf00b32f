#pragma once

// What the POSIX agent needs from one operating system.

#include <pthread.h>
#include <signal.h>
#include <time.h>

#include <atomic>

#include "runtime/agent_port.hpp"

namespace nfr::agent_port {

// A whole word: on some CPUs exchanging a byte takes libatomic, which the agent must not bring along.
using ExchangedFlag = std::atomic<int>;

// The groups of system calls that the agent makes. A program can forbid itself any of them; each group
// needs those before it.
enum class Calls {
  // Returning from the sampling handler.
  sampling,
  // Actions, masks, alternate stacks, timers, and telling who is calling.
  signals,
  // Setting up and taking down a thread.
  threads,
  // Making a ring and handing it over; loading the agent into another program.
  processes,
};
bool may_make(Calls calls);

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
// The least that the system needs to deliver one signal.
size_t signal_frame_size();

// A timer of the calling thread's CPU time that sends it `signal` with `tag` as the value.
bool create_thread_timer(int signal, void* tag, timer_t& timer);
// Makes a signal that a handler has received pending again, for the thread or the process as it was sent.
void send_again(const siginfo_t& info, bool to_this_thread);
bool was_sent_to_thread(const siginfo_t& info);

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
// Whether the agent's library is fit to be loaded into the program in this file.
bool agent_fits(int program);
// Has a dlopen of "libnfr.so", as by Python's ctypes, find the preloaded agent wherever that is installed.
void answer_to_plain_name();
// The path under which the agent's library was loaded.
const char* agent_library();

}  // namespace nfr::agent_port
