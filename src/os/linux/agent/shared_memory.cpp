// Makes the ring's memory and hands it to the recorder, leaving no descriptor open.

#include "linux/agent/shared_memory.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "linux/agent_socket.hpp"
#include "posix/agent/libc.hpp"
#include "posix/agent/process_state.hpp"
#include "posix/agent/signal_mask.hpp"

namespace nfr::agent_port {
namespace {

constexpr size_t kMinUseful = size_t{64} << 10;

constinit SharedMemory g_memory{};

// Growing a file past its limit would kill the program, and the address space is the program's first.
size_t size_within_limits(size_t size) {
  rlimit files{};
  rlimit address_space{};
  if (getrlimit(RLIMIT_FSIZE, &files) != 0 || getrlimit(RLIMIT_AS, &address_space) != 0) return 0;
  // The recorder has the same limit as a rule, and maps the rings of all processes.
  const rlim_t share =
      std::max(address_space.rlim_cur / 256, std::min<rlim_t>(address_space.rlim_cur / 64, 1 << 20));
  while (size > files.rlim_cur || size > share) size /= 2;
  return size;
}

// Once the recorder has gone, anyone can take its socket's name, and stack bytes are not for anyone.
bool is_recorder(int connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return false;
  return peer.uid == 0 || peer.uid == getuid() || peer.uid == geteuid();
}

int connect_to_recorder() {
  const int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (connection < 0) return -1;
  const os::AgentSocketAddress recorder(invitation());
  if (connect(connection, recorder.get(), os::AgentSocketAddress::size()) == 0 && is_recorder(connection))
    return connection;
  close(connection);
  return -1;
}

// The kernel refuses to pass a descriptor once the user has more in flight than the sender may open. Under a
// lower limit it refuses the agent's, for a recorder that lags, long before it refuses the program's.
bool send_within_share(int connection, const msghdr& message) {
  constexpr rlim_t kShare = 4;
  const SignalsBlocked blocked;
  rlimit limit{};
  const bool is_known = getrlimit(RLIMIT_NOFILE, &limit) == 0;
  const rlimit share{limit.rlim_cur / kShare, limit.rlim_max};
  const bool is_lowered = is_known && setrlimit(RLIMIT_NOFILE, &share) == 0;
  const bool sent = sendmsg(connection, &message, MSG_NOSIGNAL) > 0;
  if (is_lowered) setrlimit(RLIMIT_NOFILE, &limit);
  return sent;
}

// -1 attaches nothing. `is_alone` says that the process has no other thread.
bool hand_over(int memory, bool is_alone) {
  const int connection = connect_to_recorder();
  if (connection < 0) return false;
  os::AgentMessage message;
  std::memcpy(message.secret, invitation() + os::kAgentTokenSize + 1, sizeof message.secret);
  cmsghdr* attachment = CMSG_FIRSTHDR(&message.header);
  attachment->cmsg_level = SOL_SOCKET;
  attachment->cmsg_type = SCM_RIGHTS;
  attachment->cmsg_len = CMSG_LEN(sizeof memory);
  std::memcpy(CMSG_DATA(attachment), &memory, sizeof memory);
  if (memory < 0) message.header.msg_controllen = 0;

  const bool sent = is_alone ? send_within_share(connection, message.header)
                             : sendmsg(connection, &message.header, MSG_NOSIGNAL) > 0;
  close(connection);
  return sent;
}

}  // namespace

void leave_shared_memory() {
  if (g_memory.start != nullptr) munmap(g_memory.start, g_memory.size);
  g_memory = {};
}

MemoryRange ring_memory() {
  const auto start = reinterpret_cast<Address>(g_memory.start);
  return {start, start + g_memory.size};
}

bool is_cut(uint32_t lifeline) { return (lifeline & FUTEX_OWNER_DIED) != 0; }

void release_shared_memory() {
  const auto page = static_cast<size_t>(getpagesize());
  if (may_make(Calls::kRelease) && g_memory.size > page)
    madvise(static_cast<char*>(g_memory.start) + page, g_memory.size - page, MADV_REMOVE);
}

bool tell_of_events() { return invitation() != nullptr && hand_over(-1, false); }

bool wake_recorder() {
  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  const int connection = connect_to_recorder();
  const bool is_woken = connection >= 0 && close(connection) == 0;
  pthread_setcancelstate(cancellation, nullptr);
  return is_woken;
}

SharedMemory share_with_recorder(size_t wanted, void (*prepare)(SharedMemory, const void*),
                                 const void* argument) {
  const bool is_forked = g_memory.start != nullptr;
  leave_shared_memory();
  const size_t size = size_within_limits(wanted);
  if (size < kMinUseful) return {};
  const int file = static_cast<int>(libc().syscall(SYS_memfd_create, "nfr", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (file < 0) return {};

  int cancellation = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
  if (ftruncate(file, static_cast<off_t>(size)) == 0 &&
      fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) == 0) {
    if (void* start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0); start != MAP_FAILED) {
      g_memory = {start, size};
      // A core dump would have to allocate every untouched page in order to write it.
      madvise(start, size, MADV_DONTDUMP);
      prepare(g_memory, argument);
      if (!hand_over(file, is_forked || is_single_threaded())) leave_shared_memory();
    }
  }
  close(file);
  pthread_setcancelstate(cancellation, nullptr);
  return g_memory;
}

}  // namespace nfr::agent_port
