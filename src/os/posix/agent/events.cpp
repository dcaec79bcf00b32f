// Locks and threads for the program's own events. These work whether or not the agent samples.

#include <dlfcn.h>
#include <unistd.h>

#include "posix/agent/libc.hpp"
#include "posix/agent/system.hpp"
#include "runtime/agent/event_port.hpp"
#include "runtime/machine/clock.hpp"

namespace nfr::agent_port {
namespace {

constinit pthread_key_t g_event_thread_key;
constinit bool g_has_event_thread_key = false;
constinit pid_t g_event_process = 0;

// An old glibc has no recursive mutex for a program without threads. These are seldom contended.
struct RecursiveLock {
  std::atomic<const void*> owner;
  int depth;
};
constinit RecursiveLock g_event_locks[2] = {};
// Its address stands for the thread.
[[gnu::tls_model("initial-exec")]] constinit thread_local char t_lock_owner;

void nap_briefly() {
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  const timespec nap{0, 100 * kMicrosecond};
  clock_nanosleep(CLOCK_MONOTONIC, 0, &nap, nullptr);
  pthread_setcancelstate(cancellation, nullptr);
}

void free_event_locks() {
  for (RecursiveLock& state : g_event_locks) {
    state.depth = 0;
    state.owner = nullptr;
  }
}

}  // namespace

bool try_lock(EventLock which) {
  RecursiveLock& state = g_event_locks[static_cast<size_t>(which)];
  const void* owner = nullptr;
  if (!state.owner.compare_exchange_strong(owner, &t_lock_owner) && owner != &t_lock_owner) return false;
  state.depth++;
  return true;
}

void lock(EventLock which) {
  while (!try_lock(which)) nap_briefly();
}

void unlock(EventLock which) {
  RecursiveLock& state = g_event_locks[static_cast<size_t>(which)];
  if (state.owner == &t_lock_owner && --state.depth == 0) state.owner = nullptr;
}

void prepare_for_events() {
  if (may_make(Calls::kSignals)) g_event_process = getpid();
  g_has_event_thread_key =
      find_thread_functions() &&
      libc().pthread_key_create(&g_event_thread_key, [](void*) { agent::on_event_thread_end(); }) == 0;
  // A fork does not wait for a callback, which may be waiting for the forking thread.
  pthread_atfork([] { lock(EventLock::kTypes); }, [] { unlock(EventLock::kTypes); },
                 [] {
                   free_event_locks();
                   agent::forget_event_thread();
                 });
}

void call_about_events(bool (*is_done)()) {
  constexpr Nanos kMaxWait = kSecond;
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  if (may_make(Calls::kProcesses) && tell_of_events()) {
    for (const Nanos end = os::monotonic_time() + kMaxWait; !is_done() && os::monotonic_time() < end;)
      nap_briefly();
  }
  pthread_setcancelstate(cancellation, nullptr);
}

void watch_thread_end(EventThread& thread) {
  const ErrnoKeeper errno_keeper;
  const bool may_ask = may_make(Calls::kSignals);
  thread.process = may_ask ? getpid() : g_event_process;
  thread.thread = static_cast<int32_t>(may_ask ? current_thread_id() : thread_id_of(pthread_self()));
  if (may_make(Calls::kThreads)) read_thread_name(thread.name);
  if (g_has_event_thread_key) libc().pthread_setspecific(g_event_thread_key, &thread);
}

void keep_loaded(const void* code) {
  const ErrnoKeeper errno_keeper;
  if (libc().dlopen == nullptr) return;
  // The program itself cannot be opened by its name, nor unloaded.
  Dl_info place;
  if (libc().dladdr(code, &place) != 0 && libc().dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD) == nullptr)
    libc().dlerror();
}

}  // namespace nfr::agent_port
