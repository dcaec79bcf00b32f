// The build of libnfr that wraps no allocator, lock or I/O call.

#include "agent/agent_state.hpp"
#include "agent/public_api.hpp"
#include "runtime/agent/hook_port.hpp"

namespace nfr::agent {

const bool kHasHooks = false;

void prepare_hooks(const char*) {}
void begin_hooks(RingControl&, std::span<char>) {}
void start_hooks() {}
void leave_hooks() {}
std::span<const char> hook_memory() { return {}; }

}  // namespace nfr::agent

NFR_API void nfr_note_alloc(const void*, size_t) {}
NFR_API void nfr_note_free(const void*) {}
NFR_API void nfr_note_free_range(const void*, size_t) {}
