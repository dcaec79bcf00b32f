#include "runtime/agent/hook_port.hpp"

#include "linux/agent/hooks/next_function.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/signal_mask.hpp"

namespace nfr::agent_port {
namespace {

constinit CodeRange g_agent_code;

// A library's dynamic section follows its code.
CodeRange code_around(const void* function) {
  for (ModuleHandle handle = first_module(); handle != nullptr; handle = next_module(handle)) {
    const LoadedModule module = describe_module(handle);
    if (const CodeRange code{module.header, module.dynamic_section};
        code.start < code.end && code.contains(function))
      return code;
    if (handle == last_startup_module()) break;
  }
  return {};
}

}  // namespace

constinit CodeRange g_allocator_code;

void* find_called_function(const char* name) {
  if (void* function = find_next_function(name)) return function;
  const ErrnoKeeper errno_keeper;
  const auto ask_loader = reinterpret_cast<decltype(&dlsym)>(find_next_function("dlsym"));
  // Not as a tail call, since the answer depends on the caller.
  void* volatile chosen = ask_loader != nullptr ? ask_loader(RTLD_NEXT, name) : nullptr;
  return chosen;
}

bool is_agent_code(const void* code) { return g_agent_code.contains(code); }

void before_hooks_start() {
  if (g_agent_code.start != 0) return;
  g_agent_code = code_around(reinterpret_cast<const void*>(&before_hooks_start));
  g_allocator_code = code_around(find_called_function("malloc"));
  start_counting_operators();
}

// A handler that left by longjmp would leave a record unfinished, and with it the ring blocked.
void run_in_hook(void (*work)(AgentThread&, const void*), const void* argument) {
  if (!may_make(Calls::kSignals) || !owns_agent_state()) return;
  const ErrnoKeeper errno_keeper;
  const SignalsBlocked blocked;
  if (Thread* thread = current_thread()) return work(*thread, argument);
  AgentThread unknown{current_thread_id()};
  work(unknown, argument);
}

bool may_write_shared_memory() { return owns_agent_state(); }

bool may_read_clock() { return may_make(Calls::kSampling); }

ThreadId hooked_thread_id() {
  const Thread* thread = current_thread();
  return thread != nullptr ? thread->id : 0;
}

void* map_hook_memory(size_t size) { return map_own_memory(size, 0); }

}  // namespace nfr::agent_port
