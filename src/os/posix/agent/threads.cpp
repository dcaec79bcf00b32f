// Gives every thread a timer and an alternate stack, from its start to its end.

#include "posix/agent/threads.hpp"

#include <sys/mman.h>
#include <threads.h>
#include <unistd.h>

#include <bit>
#include <climits>
#include <new>
#include <utility>

#include "posix/agent/alternate_stack.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/recorder_timers.hpp"
#include "posix/agent/sampling_signal.hpp"
#include "posix/agent/scratch_memory.hpp"
#include "posix/agent/signal_mask.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

// Far more than the agent needs: the program's handlers that ask for an alternate stack land here too.
constexpr size_t kSlotSize = size_t{256} << 10;
constexpr size_t kStateSize = 512;
static_assert(sizeof(Thread) <= kStateSize);
// In the place of a thread's timer while another thread replaces it.
constexpr Timer kTimerInMaking = kNoTimer - 1;
// Holds the C library's frames above a thread's routine.
constexpr Address kStartFramesSize = 1024;

[[gnu::tls_model("initial-exec")]] constinit thread_local Thread* t_thread = nullptr;
constinit pthread_key_t g_end_key;
constinit bool g_has_end_key = false;
constinit std::atomic<bool> g_timers_stopped;

// Guards changes to the two lists. No signal handler takes it. The first only grows, so it is read without.
pthread_mutex_t g_lock = PTHREAD_MUTEX_INITIALIZER;
constinit std::atomic<Thread*> g_all = nullptr;
constinit Thread* g_free = nullptr;

size_t page_size() { return static_cast<size_t>(getpagesize()); }

Thread* map_thread() {
  char* memory = static_cast<char*>(map_own_memory(kSlotSize, page_size()));
  if (memory == nullptr) return nullptr;
  auto* thread = new (memory + kSlotSize - kStateSize) Thread{};
  thread->next_of_all = g_all;
  g_all = thread;
  return thread;
}

Thread* acquire_thread() {
  pthread_mutex_lock(&g_lock);
  Thread* thread = g_free != nullptr ? g_free : map_thread();
  if (thread != nullptr) {
    g_free = thread->next_free;
    static_cast<ThreadLife&>(*thread) = {};
  }
  pthread_mutex_unlock(&g_lock);
  return thread;
}

void release_thread(Thread* thread) {
  pthread_mutex_lock(&g_lock);
  thread->next_free = g_free;
  g_free = thread;
  pthread_mutex_unlock(&g_lock);
}

void remove_timer(Thread& thread) {
  if (const Timer timer = thread.timer.exchange(kNoTimer); timer > kNoTimer) delete_timer(timer);
}

// Another thread may change the signal, stop all timers or end meanwhile, and none of them can take a lock.
void make_timer(Thread& thread) {
  for (int signal = 0; signal != sampling_signal();) {
    signal = sampling_signal();
    const Timer timer = create_thread_timer(thread.id, signal);
    if (!g_timers_stopped && signal == sampling_signal()) {
      if (Timer awaited = kTimerInMaking; thread.timer.compare_exchange_strong(awaited, timer)) return;
    }
    if (timer != kNoTimer) delete_timer(timer);
  }
}

void begin_sampling(Thread& thread) {
  thread.id = current_thread_id();
  thread.timer = kTimerInMaking;
  make_timer(thread);
  char name[16];
  read_thread_name(name);
  agent::on_thread_start(thread, thread.parent, name);
}

void adopt_calling_thread(Thread& thread) {
  if (!provide_alternate_stack(thread)) {
    release_thread(&thread);
    return;
  }
  t_thread = &thread;
  if (g_has_end_key) libc().pthread_setspecific(g_end_key, &thread);
  take_over_mask(thread);
  begin_sampling(thread);
}

// Before 1.2.4, musl ends an asynchronously cancelled thread with its stack aligned as it happened to be.
NFR_REALIGNS_STACK void on_thread_end(void* value) {
  auto& thread = *static_cast<Thread*>(value);
  // Wait for the last round, so that the program's own destructors are sampled.
  if (++thread.destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
    libc().pthread_setspecific(g_end_key, value);
    return;
  }
  if (!may_make(Calls::kThreads) || !owns_agent_state()) return;
  const ErrnoKeeper errno_keeper;
  remove_timer(thread);
  ScratchMemory::free_leftover();
  Nanos user = 0;
  Nanos system = 0;
  read_thread_times(user, system);
  agent::on_thread_end(thread, user, system);
  give_back_mask(thread);
  withdraw_alternate_stack(thread);
  t_thread = nullptr;
  release_thread(&thread);
}

// Asking the C library would make it allocate, and so give the thread a heap of its own. Its thread
// descriptor lies at the top of the stack's mapping as a rule, which tells enough.
void find_thread_stack(Thread& thread, Address frame) {
  const auto descriptor = std::bit_cast<Address>(pthread_self());
  const bool descriptor_on_top = descriptor > frame && descriptor - frame < thread.stack_size;
  const Address top = descriptor_on_top ? descriptor : guess_stack_top(frame);
  if (top == 0) return;
  thread.stack_high = frame + kStartFramesSize < top ? frame + kStartFramesSize : top;
  thread.stack_high &= ~(sizeof(Address) - 1);
  thread.stack_low = top + page_size() - thread.stack_size;
}

[[gnu::noinline]] void prepare_new_thread(Thread& thread) {
  const ErrnoKeeper errno_keeper;
  if (!may_make(Calls::kThreads)) return;
  find_thread_stack(thread, reinterpret_cast<Address>(__builtin_frame_address(0)));
  adopt_calling_thread(thread);
}

// Ends in a tail call, which keeps the agent out of the program's stacks.
void* run_thread(void* state) {
  auto& thread = *static_cast<Thread*>(state);
  void* (*const routine)(void*) = thread.routine;
  void* const argument = thread.argument;
  prepare_new_thread(thread);
  return routine(argument);
}

size_t stack_size_of(const pthread_attr_t* attributes) {
  size_t size = 0;
  if (attributes != nullptr) {
    libc().pthread_attr_getstacksize(attributes, &size);
  } else if (pthread_attr_t defaults; pthread_attr_init(&defaults) == 0) {
    libc().pthread_attr_getstacksize(&defaults, &size);
    pthread_attr_destroy(&defaults);
  }
  return size;
}

// While the process has one thread.
void make_end_key() {
  if (!g_has_end_key && libc().pthread_key_create != nullptr)
    g_has_end_key = libc().pthread_key_create(&g_end_key, on_thread_end) == 0;
}

Thread* plan_thread(const pthread_attr_t* attributes) {
  start_agent();
  if (!agent::is_recording() || !may_make(Calls::kThreads) || !owns_agent_state()) return nullptr;
  const ErrnoKeeper errno_keeper;
  make_end_key();
  Thread* thread = g_has_end_key ? acquire_thread() : nullptr;
  if (thread == nullptr) return nullptr;
  thread->stack_size = stack_size_of(attributes);
  if (const Thread* parent = current_thread()) thread->parent = parent->id;
  return thread;
}

int create_thread(pthread_t* id, const pthread_attr_t* attributes, void* (*routine)(void*), void* argument) {
  if (!find_thread_functions()) return EAGAIN;
  Thread* thread = plan_thread(attributes);
  const TrueSignalMask true_mask;
  if (thread != nullptr) {
    thread->routine = std::exchange(routine, run_thread);
    thread->argument = std::exchange(argument, thread);
  }
  const int error = libc().pthread_create(id, attributes, routine, argument);
  if (error != 0 && thread != nullptr) release_thread(thread);
  retake_reserved_signal();
  return error;
}

}  // namespace

Thread* current_thread() { return t_thread; }

Address own_thread_handle() { return std::bit_cast<Address>(pthread_self()); }

// A handler that left by longjmp would leave a record unfinished, and with it the ring blocked.
void run_uninterrupted(void (*work)(AgentThread&, const void*), const void* argument) {
  if (!may_make(Calls::kSignals) || !owns_agent_state()) return;
  const ErrnoKeeper errno_keeper;
  const SignalsBlocked blocked;
  if (Thread* thread = current_thread()) return work(*thread, argument);
  AgentThread unknown{current_thread_id()};
  work(unknown, argument);
}

bool is_timer_signal(const siginfo_t& info) { return is_own_timer_signal(info) || is_recorder_signal(info); }

stack_t agent_stack(const Thread& thread) {
  stack_t stack{};
  stack.ss_size = kSlotSize - kStateSize - page_size();
  stack.ss_sp = reinterpret_cast<void*>(reinterpret_cast<Address>(&thread) - stack.ss_size);
  return stack;
}

MemoryRange next_thread_memory(Address address) {
  MemoryRange next = kNoMemory;
  for (const Thread* thread = g_all; thread != nullptr; thread = thread->next_of_all) {
    const Address end = reinterpret_cast<Address>(thread) + kStateSize;
    if (end > address && end < next.end) next = {end - kSlotSize, end};
  }
  return next;
}

void start_first_thread() {
  make_end_key();
  Thread* thread = acquire_thread();
  if (thread == nullptr) return;
  if (current_thread_id() == getpid()) find_main_stack(*thread);
  adopt_calling_thread(*thread);
}

void restart_threads_in_child() {
  // The other threads' slots are abandoned: going through them would copy a page of each.
  g_lock = PTHREAD_MUTEX_INITIALIZER;
  g_free = nullptr;
  g_all = t_thread;
  if (t_thread != nullptr) {
    t_thread->next_of_all = nullptr;
    t_thread->timer = kNoTimer;
    t_thread->parent = 0;
    if (agent::is_recording()) begin_sampling(*t_thread);
  } else if (agent::is_recording()) {
    if (Thread* thread = acquire_thread()) adopt_calling_thread(*thread);
  }
}

void stop_all_timers() {
  dismiss_recorder_timers();
  g_timers_stopped = true;
  for (Thread* thread = g_all; thread != nullptr; thread = thread->next_of_all) remove_timer(*thread);
}

void replace_all_timers() {
  for (Thread* thread = g_all; thread != nullptr; thread = thread->next_of_all) {
    Timer timer = thread->timer;
    if (timer <= kNoTimer || !thread->timer.compare_exchange_strong(timer, kTimerInMaking)) continue;
    delete_timer(timer);
    make_timer(*thread);
    agent::start_timer(*thread);
  }
}

void set_timer(AgentThread& agent_thread, Nanos first, Nanos interval) {
  auto& thread = static_cast<Thread&>(agent_thread);
  const Timer timer = thread.timer;
  if (timer <= kNoTimer || !may_make(Calls::kSignals)) return;
  if (interval != 0) thread.interval = interval;
  arm_timer(timer, first, interval);
}

}  // namespace nfr::agent_port

using namespace nfr::agent_port;

NFR_EXPORT int pthread_create(pthread_t* id, const pthread_attr_t* attributes, void* (*routine)(void*),
                              void* argument) {
  return create_thread(id, attributes, routine, argument);
}

// The C library starts these without going through pthread_create. thrd_join takes the int from the same
// register that a pointer is returned in.
NFR_EXPORT int thrd_create(thrd_t* id, thrd_start_t routine, void* argument) {
  const auto as_posix = reinterpret_cast<void* (*)(void*)>(reinterpret_cast<void (*)()>(routine));
  const int error = create_thread(id, nullptr, as_posix, argument);
  return error == 0 ? thrd_success : error == ENOMEM ? thrd_nomem : thrd_error;
}

NFR_EXPORT int pthread_setname_np(pthread_t thread, const char* name) {
  if (!find_thread_functions()) return ENOSYS;
  const bool report = nfr::agent::is_recording() && owns_agent_state();
  const nfr::ThreadId id = report ? thread_id_of(thread) : 0;
  const int error = libc().pthread_setname_np(thread, name);
  if (error == 0 && id != 0) nfr::agent::on_thread_name(id, name);
  return error;
}
