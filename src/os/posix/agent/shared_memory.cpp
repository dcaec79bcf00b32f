// Makes the ring's memory and tells the recorder of it, leaving no descriptor open.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "posix/agent/process_state.hpp"
#include "posix/agent/system.hpp"
#include "posix/agent_pipe.hpp"
#include "posix/descriptor.hpp"

namespace nfr::agent_port {
namespace {

using Kind = os::AgentPipeMessage::Kind;

constexpr size_t kMinUseful = size_t{64} << 10;
// Systems allow only some hundred megabytes of this kind, to all processes together.
constexpr size_t kMaxSegment = size_t{4} << 20;

constinit SharedMemory g_memory{};

bool write_to_pipe(const os::AgentPipeMessage& message) {
  constexpr int kHow = O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC;
  const os::AgentPipePath path(invitation());
  // This fails once the recorder has gone. Anyone can take the name then.
  const os::Descriptor pipe(open(path.get(), O_WRONLY | kHow));
  struct stat status {};
  if (!pipe || fstat(pipe.get(), &status) != 0 || !S_ISFIFO(status.st_mode) || status.st_uid != geteuid())
    return false;
  // Should the recorder go just now, a pipe without a reader would raise SIGPIPE.
  const os::Descriptor reader(open(path.get(), O_RDONLY | kHow));
  return reader && write(pipe.get(), &message, sizeof message) == sizeof message;
}

bool tell_recorder(Kind kind, int segment = -1) {
  if (invitation() == nullptr) return false;
  os::AgentPipeMessage message{{}, kind, getpid(), segment};
  std::memcpy(message.secret, invitation() + os::kAgentTokenSize + 1, sizeof message.secret);
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  const bool is_told = write_to_pipe(message);
  pthread_setcancelstate(cancellation, nullptr);
  return is_told;
}

void detach_ring() {
  if (g_memory.start != nullptr) shmdt(g_memory.start);
  g_memory = {};
}

}  // namespace

// POSIX has nothing that marks memory when a process dies. The ring of a dead recorder fills and then drops.
bool is_cut(uint32_t) { return false; }

// Nor can it give back a part of a segment.
void leave_shared_memory() { detach_ring(); }

void release_shared_memory() {}

bool tell_of_events() { return tell_recorder(Kind::kEvents); }

bool wake_recorder() { return tell_recorder(Kind::kWakeUp); }

SharedMemory share_with_recorder(size_t wanted, void (*prepare)(SharedMemory, const void*),
                                 const void* argument) {
  detach_ring();
  rlimit address_space{};
  if (getrlimit(RLIMIT_AS, &address_space) != 0) return {};
  for (size_t size = std::min(wanted, kMaxSegment); size >= kMinUseful; size /= 2) {
    // The address space is the program's first.
    const bool is_modest = size <= static_cast<uint64_t>(address_space.rlim_cur) / 64;
    const int segment = is_modest ? shmget(IPC_PRIVATE, size, IPC_CREAT | 0600) : -1;
    if (segment < 0) continue;
    if (void* start = shmat(segment, nullptr, 0); reinterpret_cast<intptr_t>(start) != -1) {
      g_memory = {start, size};
      prepare(g_memory, argument);
      if (tell_recorder(Kind::kRing, segment)) return g_memory;
    }
    detach_ring();
    shmctl(segment, IPC_RMID, nullptr);
    break;
  }
  return {};
}

}  // namespace nfr::agent_port
