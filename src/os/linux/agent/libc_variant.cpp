// For glibc.

#include "linux/agent/libc_variant.hpp"

#include <dlfcn.h>
#include <sys/single_threaded.h>

#include <cstdlib>

#include "posix/agent/system.hpp"

namespace nfr::agent_port {

bool is_musl() { return false; }

const link_map* find_own_module() {
  static const char kInOwnImage = 0;
  Dl_info info;
  void* map = nullptr;
  dladdr1(&kInOwnImage, &info, &map, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(map);
}

void address_event(sigevent& event, pid_t thread) { event._sigev_un._tid = thread; }

bool is_single_threaded() { return __libc_single_threaded != 0; }

void call_on_exit(ExitHandler handler) {
  on_exit([](int status, void* function) { reinterpret_cast<ExitHandler>(function)(status); },
          reinterpret_cast<void*>(handler));
}

}  // namespace nfr::agent_port
