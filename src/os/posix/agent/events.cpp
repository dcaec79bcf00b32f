// Locks and threads for the program's own events. These work whether or not the agent samples.

#include <dlfcn.h>
#include <unistd.h>

#include "posix/agent/libc.hpp"
#include "posix/agent/system.hpp"
#include "runtime/clock.hpp"
#include "runtime/event_port.hpp"

namespace nfr::agent_port {
namespace {

constinit pthread_once_t g_events_once = PTHREAD_ONCE_INIT;
constinit pthread_key_t g_event_thread_key;
constinit bool g_has_event_thread_key = false;
pthread_mutex_t g_event_locks[2];

void make_event_locks() {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_settype(&attributes, PTHREAD_MUTEX_RECURSIVE);
  for (pthread_mutex_t& mutex : g_event_locks) pthread_mutex_init(&mutex, &attributes);
  pthread_mutexattr_destroy(&attributes);
}

pthread_mutex_t* mutex_of(EventLock which) {
  pthread_once(&g_events_once, make_event_locks);
  return &g_event_locks[static_cast<size_t>(which)];
}

}  // namespace

void lock(EventLock which) { pthread_mutex_lock(mutex_of(which)); }
bool try_lock(EventLock which) { return pthread_mutex_trylock(mutex_of(which)) == 0; }
void unlock(EventLock which) { pthread_mutex_unlock(mutex_of(which)); }

void prepare_for_events() {
  g_has_event_thread_key =
      pthread_key_create(&g_event_thread_key, [](void*) { agent::on_event_thread_end(); }) == 0;
  // A fork does not wait for a callback, which may be waiting for the forking thread.
  pthread_atfork([] { lock(EventLock::kTypes); }, [] { unlock(EventLock::kTypes); },
                 [] {
                   make_event_locks();
                   agent::forget_event_thread();
                 });
}

void call_about_events(bool (*is_done)()) {
  constexpr Nanos kLongestWait = kSecond;
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  if (may_make(Calls::processes) && tell_of_events()) {
    const timespec nap{0, 100 * kMicrosecond};
    for (const Nanos end = os::monotonic_time() + kLongestWait; !is_done() && os::monotonic_time() < end;)
      clock_nanosleep(CLOCK_MONOTONIC, 0, &nap, nullptr);
  }
  pthread_setcancelstate(cancellation, nullptr);
}

void watch_thread_end(EventThread& thread) {
  const ErrnoKeeper errno_keeper;
  thread.process = getpid();
  thread.thread = static_cast<int32_t>(current_thread_id());
  if (may_make(Calls::threads)) read_thread_name(thread.name);
  if (g_has_event_thread_key) pthread_setspecific(g_event_thread_key, &thread);
}

void keep_loaded(const void* code) {
  const ErrnoKeeper errno_keeper;
  // The program itself cannot be opened by its name, nor unloaded.
  if (Dl_info place; dladdr(code, &place) != 0 && dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) == nullptr)
    dlerror();
}

}  // namespace nfr::agent_port
