#include "posix/agent/scratch_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/system.hpp"

namespace nfr::agent_port {
namespace {

struct Leftover {
  void* start;
  size_t size;
  pid_t user;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local Leftover t_leftover{};

}  // namespace

ScratchMemory::ScratchMemory(size_t size) : size_(size) {
  if (size == 0 || !may_make(Calls::kRelease)) return;
  const ErrnoKeeper errno_keeper;
  free_leftover();
  start_ = map_own_memory(size, 0);
  if (start_ != nullptr && !owns_agent_state()) t_leftover = {start_, size, getpid()};
}

ScratchMemory::~ScratchMemory() {
  if (start_ == nullptr) return;
  const ErrnoKeeper errno_keeper;
  if (t_leftover.start == start_) t_leftover = {};
  munmap(start_, size_);
}

void ScratchMemory::free_leftover() {
  if (t_leftover.start == nullptr || !may_make(Calls::kRelease) || t_leftover.user == getpid()) return;
  const Leftover leftover = std::exchange(t_leftover, {});
  munmap(leftover.start, leftover.size);
}

}  // namespace nfr::agent_port
