#pragma once

// The seam inside libnfr for the program's own events. All of it runs in the program, on libc alone.

#include <span>
#include <string_view>

#include "runtime/ids.hpp"

namespace nfr {

// What the port calls. The shared code implements it.
namespace agent {

// In a forked child, where the caller is the only thread.
void forget_event_thread();
// On a thread that has called watch_thread_end, as it ends.
void on_event_thread_end();
// The process has joined a recording, perhaps after defining types.
void announce_events();

}  // namespace agent

// What the shared code calls. The port implements it.
namespace agent_port {

// Zeroed memory that forked children share, and that os::find_event_memory finds for as long as any of them
// has it. It keeps no descriptor. Null on failure.
void* make_event_memory(size_t size);
// Whether pd_cycle_counter() may serve as a clock.
bool has_steady_cycle_counter();
// Has the recorder, if there is one, look for that memory now. Waits a little until `is_done`.
void call_about_events(bool (*is_done)());

// A thread may take one again while it holds it. A forked child finds both free.
enum class EventLock { kTypes, kCallbacks };
void lock(EventLock which);
bool try_lock(EventLock which);
void unlock(EventLock which);

struct EventThread {
  int32_t process;
  int32_t thread;
  char name[16];
};
// Describes the calling thread, and has agent::on_event_thread_end called for it.
void watch_thread_end(EventThread& thread);
// Of the calling thread. Both are 0 if they cannot be found.
void find_own_stack(Address& low, Address& high);
// The library that holds this code will not be unloaded.
void keep_loaded(const void* code);

// A USDT probe. Its arguments are the words that `fire` is given.
struct Probe {
  // Not 0 while it is traced.
  const uint16_t* semaphore;
  void (*fire)(const int64_t* arguments);
};
inline constexpr size_t kMaxProbeArguments = 12;
// Returns 0, an errno, or -1 for FUNCTIONALITY_NOT_IMPLEMENTED.
int make_probe(std::string_view provider, std::string_view name, size_t arguments, Probe& probe);

}  // namespace agent_port
}  // namespace nfr
