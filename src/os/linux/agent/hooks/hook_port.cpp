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

bool may_write_shared_memory() { return owns_agent_state(); }

bool may_read_clock() { return may_make(Calls::kSampling); }

ThreadId hooked_thread_id() {
  const Thread* thread = current_thread();
  return thread != nullptr ? thread->id : 0;
}

void* map_hook_memory(size_t size) { return map_own_memory(size, 0); }

}  // namespace nfr::agent_port
