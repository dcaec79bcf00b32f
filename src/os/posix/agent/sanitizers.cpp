#include "posix/agent/libc.hpp"
#include "posix/agent/system.hpp"

extern "C" [[gnu::weak, gnu::visibility("default")]] void __tsan_init();
extern "C" [[gnu::weak, gnu::visibility("default")]] void __msan_init();

namespace nfr::agent_port {

bool has_signal_interceptor() { return __tsan_init != nullptr || __msan_init != nullptr; }

}  // namespace nfr::agent_port

// AddressSanitizer refuses to start behind a preloaded library unless told that it is harmless.
NFR_EXPORT const char* __asan_default_options() { return "verify_asan_link_order=0"; }
