#include "runtime/agent/agent_listener.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/shm.h>
#include <sys/stat.h>

#include <random>

#include "posix/agent_pipe.hpp"
#include "posix/descriptor.hpp"
#include "runtime/file.hpp"
#include "runtime/memory_reserve.hpp"
#include "runtime/shortage.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

// A ring must leave room for this many more, which is then there for modules and the heap.
constexpr size_t kRingsToSpare = 4;

class AttachedSegment : public AgentMemory {
 public:
  AttachedSegment(ProcessId process, void* start, size_t size)
      : files_(files_of(process)), bytes_(static_cast<uint8_t*>(start), size) {}
  AttachedSegment(const AttachedSegment&) = delete;
  ~AttachedSegment() override { shmdt(bytes_.data()); }

  ProcessId process() const override { return files_->process(); }
  std::shared_ptr<const ProcessFiles> files() const override { return files_; }
  std::span<uint8_t> bytes() override { return bytes_; }
  bool is_whole() const override { return true; }
  void tie_lifeline(size_t offset) override {
    __atomic_store_n(reinterpret_cast<uint32_t*>(&bytes_[offset]), 1, __ATOMIC_RELEASE);
  }

 private:
  std::shared_ptr<const ProcessFiles> files_;
  std::span<uint8_t> bytes_;
};

// Its size, unless it is another's than the caller's, or another user's.
std::optional<size_t> size_of_ring(const AgentPipeMessage& message) {
  shmid_ds status{};
  const bool is_callers = message.kind == AgentPipeMessage::Kind::kRing &&
                          shmctl(message.segment, IPC_STAT, &status) == 0 &&
                          status.shm_cpid == message.process && status.shm_perm.cuid == geteuid();
  return is_callers ? std::optional<size_t>(status.shm_segsz) : std::nullopt;
}

std::unique_ptr<AgentMemory> attach_ring(const AgentPipeMessage& message) {
  const std::optional<size_t> size = size_of_ring(message);
  if (!size) return nullptr;
  const bool fits = may_map(uint64_t{*size} * (1 + kRingsToSpare));
  void* start = fits ? shmat(message.segment, nullptr, 0) : nullptr;
  const bool has_failed = reinterpret_cast<intptr_t>(start) == -1;
  if (has_failed) note_shortage_of_error(errno);
  shmctl(message.segment, IPC_RMID, nullptr);
  return fits && !has_failed ? std::make_unique<AttachedSegment>(message.process, start, *size) : nullptr;
}

std::string random_token() {
  std::random_device source;
  uint8_t bytes[kAgentTokenSize / 2];
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(source());
  return to_hex(bytes);
}

class PipeListener : public AgentListener {
 public:
  explicit PipeListener(Nanos first_interval) : first_interval_(first_interval) {}
  PipeListener(const PipeListener&) = delete;
  // A segment that nobody removes stays until the machine restarts.
  ~PipeListener() override {
    if (is_made_) unlink(path_.get());
    while (const std::optional<AgentPipeMessage> message = next_message()) {
      if (size_of_ring(*message)) shmctl(message->segment, IPC_RMID, nullptr);
    }
  }

  Status open_pipe() {
    is_made_ = mkfifo(path_.get(), 0600) == 0;
    if (is_made_) reader_ = Descriptor(open(path_.get(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (reader_) writer_ = Descriptor(open(path_.get(), O_WRONLY | O_NONBLOCK | O_CLOEXEC));
    if (!writer_) return Error{std::string(path_.get()) + ": " + last_system_error().message};
    return {};
  }

  std::string address() const override { return fmt::format("{}:{}:{}", name_, secret_, first_interval_); }

  void add_handles(WaitSet& waits) const override { waits.add(reader_.get()); }

  std::unique_ptr<AgentMemory> accept() override {
    using enum AgentPipeMessage::Kind;
    while (const std::optional<AgentPipeMessage> message = next_message()) {
      is_woken_ = is_woken_ || message->kind == kWakeUp;
      if (message->kind == kEvents) event_callers_.push_back(message->process);
      if (message->kind != kRing) continue;
      if (std::unique_ptr<AgentMemory> memory = attach_ring(*message)) return memory;
      missed_callers_.push_back(message->process);
    }
    return nullptr;
  }

  std::vector<ProcessId> take_missed_callers() override { return std::exchange(missed_callers_, {}); }
  std::vector<ProcessId> take_event_callers() override { return std::exchange(event_callers_, {}); }
  bool take_wake_up() override { return std::exchange(is_woken_, false); }

 private:
  std::optional<AgentPipeMessage> next_message() const {
    for (AgentPipeMessage message{}; read(reader_.get(), &message, sizeof message) == sizeof message;) {
      if (std::string_view(message.secret, sizeof message.secret) == secret_) return message;
    }
    return std::nullopt;
  }

  Nanos first_interval_;
  std::string name_ = random_token();
  std::string secret_ = random_token();
  AgentPipePath path_{name_.c_str()};
  bool is_made_ = false;
  Descriptor reader_;
  // A pipe without a writer would always be ready.
  Descriptor writer_;
  std::vector<ProcessId> missed_callers_;
  std::vector<ProcessId> event_callers_;
  bool is_woken_ = false;
};

}  // namespace

Result<std::unique_ptr<AgentListener>> listen_for_agents(Nanos first_interval) {
  auto listener = std::make_unique<PipeListener>(first_interval);
  if (const Status opened = listener->open_pipe(); !opened) return opened.error();
  return listener;
}

}  // namespace nfr::os
