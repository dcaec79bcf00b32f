#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

constinit ExitHandler g_exit_handler = nullptr;

}  // namespace

void* find_next_function(const char* name) {
  void* function = dlsym(RTLD_NEXT, name);
  if (function != nullptr) return function;
  // The program must not find this failure as its own.
  dlerror();
  // Where that is lacking, only the wrappers of execvp and execlp call it, and those mean the present
  // environment.
  return std::strcmp(name, "execvpe") == 0 ? dlsym(RTLD_NEXT, "execvp") : nullptr;
}

bool is_single_threaded() { return false; }

void call_on_exit(ExitHandler handler) {
  g_exit_handler = handler;
  std::atexit([] { g_exit_handler(std::nullopt); });
}

}  // namespace nfr::agent_port
