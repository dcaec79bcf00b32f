#include "runtime/agent/agent_listener.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <deque>

#include "linux/agent_socket.hpp"
#include "linux/lifeline.hpp"
#include "linux/process_files.hpp"
#include "posix/descriptor_room.hpp"
#include "runtime/file.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/memory_reserve.hpp"
#include "runtime/shortage.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

// Any local user can connect. Callers that stay silent are dropped, oldest first, beyond this many.
constexpr size_t kMaxSilentCallers = 256;
constexpr off_t kMaxMemory = off_t{1} << 30;
// A ring must leave room for this many more, which is then there for modules and the heap.
constexpr size_t kRingsToSpare = 4;
// A caller that cannot be accepted keeps the socket ready, so that is left alone for a while.
constexpr Nanos kPauseAfterFailure = 100 * kMillisecond;

size_t lifeline_page_size() { return static_cast<size_t>(getpagesize()); }

// A private page lies before it, for the lifeline.
class SharedMapping : public AgentMemory {
 public:
  SharedMapping(std::shared_ptr<const ProcessFiles> files, void* start, size_t size, bool is_whole)
      : files_(std::move(files)),
        bytes_(static_cast<uint8_t*>(start), size),
        is_whole_(is_whole),
        lifeline_(new (bytes_.data() - lifeline_page_size()) Lifeline) {}
  SharedMapping(const SharedMapping&) = delete;
  ~SharedMapping() override {
    lifeline_->~Lifeline();
    munmap(lifeline_, lifeline_page_size() + bytes_.size());
  }

  ProcessId process() const override { return files_->process(); }
  std::shared_ptr<const ProcessFiles> files() const override { return files_; }
  std::span<uint8_t> bytes() override { return bytes_; }
  bool is_whole() const override { return is_whole_; }
  void tie_lifeline(size_t offset) override { lifeline_->tie(reinterpret_cast<uint32_t*>(&bytes_[offset])); }

 private:
  std::shared_ptr<const ProcessFiles> files_;
  std::span<uint8_t> bytes_;
  bool is_whole_;
  Lifeline* lifeline_;
};

// 0 if it is not known.
ProcessId peer_of(const Descriptor& connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 ? peer.pid : 0;
}

void* map_behind_private_page(const Descriptor& file, size_t length) {
  constexpr int kAccess = PROT_READ | PROT_WRITE;
  const size_t page = lifeline_page_size();
  void* whole = mmap(nullptr, page + length, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (whole == MAP_FAILED) return MAP_FAILED;
  void* start =
      mmap(static_cast<char*>(whole) + page, length, kAccess, MAP_SHARED | MAP_FIXED, file.get(), 0);
  if (start != MAP_FAILED && mprotect(whole, page, kAccess) == 0) return start;
  munmap(whole, page + length);
  return MAP_FAILED;
}

// The program inherits this process's seccomp filter, which neither of them can read. Under systemd a
// forbidden call kills, so a child tries it.
bool may_call_mincore() {
  if (prctl(PR_GET_SECCOMP, 0, 0, 0, 0) <= 0) return true;
  const long child = syscall(SYS_clone, 0, 0, 0, 0, 0);
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
    unsigned char resident = 0;
    _exit(mincore(nullptr, 0, &resident));
  }
  int status = -1;
  while (child > 0 && waitpid(static_cast<pid_t>(child), &status, __WALL) < 0 && errno == EINTR) {
  }
  return status == 0;
}

std::unique_ptr<AgentMemory> map_memory(const Descriptor& connection, const Descriptor& file) {
  const ProcessId peer = peer_of(connection);
  struct stat status {};
  const int seals = fcntl(file.get(), F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(file.get(), &status) != 0 ||
      status.st_size > kMaxMemory || peer == 0) {
    return nullptr;
  }
  const auto size = static_cast<size_t>(status.st_size);
  const bool fits = may_map(uint64_t{size} * (1 + kRingsToSpare));
  const size_t length = fits ? size : std::min(size, lifeline_page_size());
  void* start = map_behind_private_page(file, length);
  if (start == MAP_FAILED) {
    note_shortage_of_error(errno);
    return nullptr;
  }
  // Stack bytes never reach a file.
  madvise(start, length, MADV_DONTDUMP);
  return std::make_unique<SharedMapping>(files_of_peer(peer, connection.get()), start, length, fits);
}

// Takes every descriptor that came, so that a stranger cannot fill the table; returns the last.
Descriptor take_attachment(const AgentMessage& message) {
  Descriptor file;
  const cmsghdr* attachment = CMSG_FIRSTHDR(&message.header);
  if (attachment == nullptr || attachment->cmsg_type != SCM_RIGHTS) return file;
  ByteReader numbers({CMSG_DATA(attachment), attachment->cmsg_len - CMSG_LEN(0)});
  while (numbers.remaining() >= sizeof(int)) file = Descriptor(numbers.native<int>());
  return file;
}

class SocketListener : public AgentListener {
 public:
  SocketListener(Descriptor socket, std::string secret, std::string address)
      : socket_(std::move(socket)), secret_(std::move(secret)), address_(std::move(address)) {}

  std::string address() const override { return address_; }

  void add_handles(WaitSet& waits) const override {
    if (monotonic_time() < paused_until_) {
      waits.wake_by(paused_until_);
    } else {
      waits.add(socket_.get());
    }
    for (const Descriptor& caller : callers_) waits.add(caller.get());
  }

  // In the order of connection, so that the ring of an exec follows the ring of the fork before it.
  std::unique_ptr<AgentMemory> accept() override {
    for (size_t next = 0; next < callers_.size() || admit_caller();) {
      AgentMessage message;
      const ssize_t size = recvmsg(callers_[next].get(), &message.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
      if (size < 0 && errno == EAGAIN) {
        if (++next > kMaxSilentCallers || (next > 1 && !leaves_spare_descriptors(callers_[next - 1]))) {
          if (next <= kMaxSilentCallers) note_shortage(Shortage::kDescriptors);
          callers_.pop_front();
          return nullptr;
        }
        continue;
      }
      const Descriptor connection = std::move(callers_[next]);
      callers_.erase(callers_.begin() + static_cast<ptrdiff_t>(next));
      is_woken_ = is_woken_ || size == 0;
      if (size <= 0) continue;
      const Descriptor file = take_attachment(message);
      if (std::string_view(message.secret, static_cast<size_t>(size)) != secret_) return nullptr;
      if (auto memory = map_memory(connection, file)) return memory;
      // The kernel drops a descriptor for which the table has no room.
      const bool has_lost_file = (message.header.msg_flags & MSG_CTRUNC) != 0;
      if (has_lost_file) note_shortage(Shortage::kDescriptors);
      (file || has_lost_file ? missed_callers_ : event_callers_).push_back(peer_of(connection));
    }
    return nullptr;
  }

  std::vector<ProcessId> take_missed_callers() override { return std::exchange(missed_callers_, {}); }
  std::vector<ProcessId> take_event_callers() override { return std::exchange(event_callers_, {}); }
  bool take_wake_up() override { return std::exchange(is_woken_, false); }

 private:
  bool admit_caller() {
    // Even a vain accept makes a socket.
    if (pollfd state{socket_.get(), POLLIN, 0}; poll(&state, 1, 0) == 0) return false;
    Descriptor caller(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!caller) {
      note_shortage_of_error(errno);
      if (errno != EAGAIN && errno != ECONNABORTED) paused_until_ = monotonic_time() + kPauseAfterFailure;
      return false;
    }
    callers_.push_back(std::move(caller));
    return true;
  }

  Descriptor socket_;
  std::string secret_;
  std::string address_;
  std::deque<Descriptor> callers_;
  Nanos paused_until_ = 0;
  std::vector<ProcessId> missed_callers_;
  std::vector<ProcessId> event_callers_;
  bool is_woken_ = false;
};

}  // namespace

Result<std::unique_ptr<AgentListener>> listen_for_agents(Nanos first_interval) {
  uint8_t random[kAgentTokenSize];
  if (getrandom(random, sizeof random, 0) != sizeof random) return last_system_error();
  const std::string tokens = to_hex(random);
  const std::string name = tokens.substr(0, kAgentTokenSize);
  const std::string secret = tokens.substr(kAgentTokenSize);

  Descriptor listener(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (!listener ||
      bind(listener.get(), AgentSocketAddress(name.c_str()).get(), AgentSocketAddress::size()) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    return last_system_error();
  }
  return std::make_unique<SocketListener>(
      std::move(listener), secret,
      fmt::format("{}:{}:{}{}", name, secret, first_interval, may_call_mincore() ? "" : kWithoutMincore));
}

}  // namespace nfr::os
