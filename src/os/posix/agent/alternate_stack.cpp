#include "posix/agent/alternate_stack.hpp"

#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/signal_actions.hpp"
#include "posix/agent/signal_mask.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

// What a handler of the agent's takes before it has moved to the agent's stack.
constexpr size_t kEntryStackUse = 2048;
// Several times what a sample takes, and enough for most handlers of a program's.
constexpr size_t kAmpleStackUse = size_t{16} << 10;
// Some ABIs let a function write above the stack pointer that it is called with.
constexpr size_t kCallerArea = 1024;

constinit ExchangedFlag g_has_seen_small_stack;

bool is_disabled(const stack_t& stack) { return (stack.ss_flags & SS_DISABLE) != 0 || stack.ss_size == 0; }

stack_t no_stack() {
  stack_t none{};
  none.ss_flags = SS_DISABLE;
  return none;
}

// An allocation of the right size takes the stack pointer anywhere, on every CPU. The build turns off the
// probes that would touch what lies between.
[[gnu::noinline, gnu::no_sanitize_address]] void call_on(const stack_t& stack, void (*work)(void*),
                                                         void* argument) {
  const Address top = reinterpret_cast<Address>(stack.ss_sp) + stack.ss_size - kCallerArea;
  void* const here = __builtin_alloca(1);
  void* const there = __builtin_alloca(reinterpret_cast<Address>(here) - top);
  __asm__ volatile("" : : "r"(there) : "memory");
  work(argument);
  __asm__ volatile("" : : "r"(there) : "memory");
}

struct Move {
  stack_t agent_stack;
  stack_t program_stack;
  bool has_moved;
  void (*work)(void*);
  void* argument;
};

// The system would put the frame of a fault at the top of the program's stack, over the frame that is in
// use. It changes the alternate stack only for a thread that is not on it.
void work_on_agent_stack(void* state) {
  auto& move = *static_cast<Move*>(state);
  move.has_moved = libc().sigaltstack(&move.agent_stack, &move.program_stack) == 0;
  if (move.has_moved) move.work(move.argument);
}

// What the program would be told in a handler that, unknown to it, runs on the agent's stack.
stack_t believed_stack(const Thread& thread, const stack_t& system) {
  if (system.ss_sp != agent_stack(thread).ss_sp) return system;
  stack_t believed = thread.program_stack;
  if (!is_disabled(believed)) believed.ss_flags |= system.ss_flags & SS_ONSTACK;
  return believed;
}

}  // namespace

bool provide_alternate_stack(Thread& thread) {
  if (libc().sigaltstack(nullptr, &thread.program_stack) != 0) return false;
  if (is_disabled(thread.program_stack)) thread.program_stack = no_stack();
  const size_t size = thread.program_stack.ss_size;
  if (size < signal_frame_size() + kEntryStackUse) {
    const stack_t ours = agent_stack(thread);
    return libc().sigaltstack(&ours, nullptr) == 0;
  }
  if (size < 2 * (signal_frame_size() + kAmpleStackUse) && !g_has_seen_small_stack.exchange(true))
    refresh_handler_masks();
  return true;
}

void withdraw_alternate_stack(Thread& thread) {
  stack_t now;
  if (libc().sigaltstack(nullptr, &now) == 0 && now.ss_sp == agent_stack(thread).ss_sp) {
    libc().sigaltstack(&thread.program_stack, nullptr);
  }
}

int change_alternate_stack(const stack_t* wanted, stack_t* old) {
  Thread* thread = current_thread();
  if (thread == nullptr || !may_make(Calls::kSignals) || !owns_agent_state())
    return libc().sigaltstack(wanted, old);
  stack_t before;
  if (libc().sigaltstack(nullptr, &before) != 0) return -1;
  before = believed_stack(*thread, before);
  if (wanted != nullptr) {
    // The system judges the request. No sample may arrive while the thread has an unfit stack.
    const SignalsBlocked blocked;
    if (libc().sigaltstack(wanted, nullptr) != 0) return -1;
    const ErrnoKeeper errno_keeper;
    provide_alternate_stack(*thread);
  }
  if (old != nullptr) *old = before;
  return 0;
}

bool lies_on(const stack_t& stack, const void* address) {
  return reinterpret_cast<Address>(address) - reinterpret_cast<Address>(stack.ss_sp) < stack.ss_size;
}

bool runs_on_program_stack(const Thread& thread) {
  return lies_on(thread.program_stack, __builtin_frame_address(0));
}

bool runs_on_alternate_stack(const Thread& thread) {
  return runs_on_program_stack(thread) || lies_on(agent_stack(thread), __builtin_frame_address(0));
}

bool is_cramped(const stack_t& stack) {
  const void* here = __builtin_frame_address(0);
  const size_t room = reinterpret_cast<Address>(here) - reinterpret_cast<Address>(stack.ss_sp);
  return lies_on(stack, here) && room < signal_frame_size() + kAmpleStackUse;
}

bool has_seen_small_stack() { return g_has_seen_small_stack; }

void run_with_room(const stack_t& stack, void (*work)(void*), void* argument) {
  if (!is_cramped(stack)) return work(argument);
  const Thread* thread = current_thread();
  if (thread == nullptr || !may_make(Calls::kSignals) || stack.ss_sp == agent_stack(*thread).ss_sp) return;
  Move move{agent_stack(*thread), {}, false, work, argument};
  call_on(move.agent_stack, work_on_agent_stack, &move);
  if (move.has_moved) libc().sigaltstack(&move.program_stack, nullptr);
}

}  // namespace nfr::agent_port

NFR_EXPORT int sigaltstack(const stack_t* wanted, stack_t* old) {
  return nfr::agent_port::change_alternate_stack(wanted, old);
}
