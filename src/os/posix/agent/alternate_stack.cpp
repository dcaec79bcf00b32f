// A thread has one alternate stack. It is the program's if that is large enough for the sampling handler,
// and otherwise the agent's, of which the program is told nothing.

#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent/threads.hpp"

namespace nfr::agent_port {
namespace {

constexpr size_t kHandlerStackUse = 2048;

bool is_disabled(const stack_t& stack) { return (stack.ss_flags & SS_DISABLE) != 0 || stack.ss_size == 0; }

stack_t no_stack() {
  stack_t none{};
  none.ss_flags = SS_DISABLE;
  return none;
}

int change_alternate_stack(Thread& thread, const stack_t* wanted, stack_t* old) {
  stack_t before;
  if (libc().sigaltstack(nullptr, &before) != 0) return -1;
  const bool was_ours = before.ss_sp == agent_stack(thread).ss_sp;
  if (wanted != nullptr) {
    // The system judges the request. No sample may arrive while the thread has an unfit stack.
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    libc().pthread_sigmask(SIG_BLOCK, &all, &mask);
    const int result = libc().sigaltstack(wanted, nullptr);
    const ErrnoKeeper errno_keeper;
    if (was_ours) before = thread.program_stack;
    if (result == 0) provide_alternate_stack(thread);
    libc().pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    if (result != 0) return result;
  } else if (was_ours) {
    before = thread.program_stack;
  }
  if (old != nullptr) *old = before;
  return 0;
}

}  // namespace

bool provide_alternate_stack(Thread& thread) {
  if (libc().sigaltstack(nullptr, &thread.program_stack) != 0) return false;
  if (is_disabled(thread.program_stack)) thread.program_stack = no_stack();
  if (thread.program_stack.ss_size >= signal_frame_size() + kHandlerStackUse) return true;
  const stack_t ours = agent_stack(thread);
  return libc().sigaltstack(&ours, nullptr) == 0;
}

void withdraw_alternate_stack(Thread& thread) {
  stack_t now;
  if (libc().sigaltstack(nullptr, &now) == 0 && now.ss_sp == agent_stack(thread).ss_sp) {
    libc().sigaltstack(&thread.program_stack, nullptr);
  }
}

}  // namespace nfr::agent_port

using namespace nfr::agent_port;

NFR_EXPORT int sigaltstack(const stack_t* wanted, stack_t* old) {
  Thread* thread = current_thread();
  if (thread == nullptr || !may_make(Calls::signals) || !owns_agent_state())
    return libc().sigaltstack(wanted, old);
  return change_alternate_stack(*thread, wanted, old);
}
