#include "runtime/host/control_server.hpp"

#include <algorithm>
#include <map>

#include "runtime/host/control_channel.hpp"
#include "runtime/machine/clock.hpp"
#include "windows/control_pipe.hpp"
#include "windows/ownership.hpp"

namespace nfr::os {
namespace {

constexpr Nanos kClientPatience = 10 * kSecond;

using Execute = std::function<ControlReply(const std::string&)>;

std::string answer_request(std::string_view request, bool is_whole, const Execute& execute) {
  using enum ControlReply::Outcome;
  const ControlReply reply = !is_whole ? ControlReply{kFailed, "The request is too long.\n"}
                             : !request.starts_with(kPipeVersion)
                                 ? ControlReply{kFailed, "The recorder is another version of nfr.\n"}
                                 : execute(std::string(request.substr(1)));
  return static_cast<char>('0' + static_cast<int>(reply.outcome)) + reply.text;
}

// Serves one client after the other. The system writes to it while an operation is under way, so it never
// moves.
class ServedPipe {
 public:
  ServedPipe(Handle pipe, Handle event) : pipe_(std::move(pipe)), event_(std::move(event)) {
    begin(Stage::kListening);
  }
  ServedPipe(const ServedPipe&) = delete;
  ~ServedPipe() { cancel(); }

  void add_waits(WaitSet& waits) const {
    waits.add(event_.to_wait_for());
    waits.wake_by(deadline_);
  }

  void serve(const WaitSet& waits, const Execute& execute) {
    // A pipe that is newer than the wait may have the handle of one that is gone.
    if (!waits.is_ready(event_.to_wait_for()) || !event_.is_signaled()) {
      if (monotonic_time() >= deadline_) begin(Stage::kListening);
      return;
    }
    DWORD count = 0;
    if (std::exchange(is_under_way_, false))
      error_ = GetOverlappedResult(pipe_.get(), &operation_, &count, TRUE) ? ERROR_SUCCESS : GetLastError();
    if (stage_ == Stage::kListening && (error_ == ERROR_SUCCESS || error_ == ERROR_PIPE_CONNECTED)) {
      begin(Stage::kReading);
    } else if (stage_ == Stage::kReading && (error_ == ERROR_SUCCESS || error_ == ERROR_MORE_DATA)) {
      buffer_ = answer_request({buffer_.data(), count}, error_ == ERROR_SUCCESS, execute);
      begin(Stage::kReplying);
    } else {
      // Disconnecting discards what the client has not read, so it hangs up first.
      begin(stage_ == Stage::kReplying && error_ == ERROR_SUCCESS ? Stage::kParting : Stage::kListening);
    }
  }

 private:
  enum class Stage { kListening, kReading, kReplying, kParting };

  void cancel() {
    if (!std::exchange(is_under_way_, false)) return;
    DWORD count = 0;
    CancelIoEx(pipe_.get(), &operation_);
    GetOverlappedResult(pipe_.get(), &operation_, &count, TRUE);
  }

  // The event is set when the stage is over, even if that is at once.
  void begin(Stage stage) {
    cancel();
    stage_ = stage;
    deadline_ = stage == Stage::kListening ? kForever : monotonic_time() + kClientPatience;
    operation_ = {.hEvent = event_.get()};
    ResetEvent(event_.get());
    if (stage != Stage::kReplying)
      buffer_ = std::string(stage == Stage::kListening ? 0 : kMaxPipeRequestSize, '\0');
    const auto size = static_cast<DWORD>(buffer_.size());
    if (stage == Stage::kListening) DisconnectNamedPipe(pipe_.get());
    const BOOL is_done = stage == Stage::kListening ? ConnectNamedPipe(pipe_.get(), &operation_)
                         : stage == Stage::kReplying
                             ? WriteFile(pipe_.get(), buffer_.data(), size, nullptr, &operation_)
                             : ReadFile(pipe_.get(), buffer_.data(), size, nullptr, &operation_);
    error_ = is_done ? ERROR_SUCCESS : GetLastError();
    is_under_way_ = is_done || error_ == ERROR_IO_PENDING;
    if (error_ != ERROR_IO_PENDING) SetEvent(event_.get());
  }

  Handle pipe_;
  Handle event_;
  Stage stage_ = Stage::kListening;
  OVERLAPPED operation_{};
  // Its result has yet to be fetched.
  bool is_under_way_ = false;
  DWORD error_ = ERROR_SUCCESS;
  Nanos deadline_ = kForever;
  std::string buffer_;
};

// Fails if anyone has the name already.
Result<std::unique_ptr<ServedPipe>> create_pipe(ProcessId process) {
  OwnerOnly security(OwnerOnly::Admit::kAdministrators);
  Handle event(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  if (!security || !event) return windows_error();
  Handle pipe(CreateNamedPipeW(pipe_name(process).c_str(),
                               PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE,
                               PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE | PIPE_REJECT_REMOTE_CLIENTS, 1,
                               kMaxPipeRequestSize, kMaxPipeRequestSize, 0, security.attributes()));
  if (!pipe) {
    const Error error = windows_error();
    return Error{to_utf8(pipe_name(process)) + ": " + error.message};
  }
  return std::make_unique<ServedPipe>(std::move(pipe), std::move(event));
}

class PipeServer : public ControlServer {
 public:
  Status publish(const std::vector<ProcessId>& processes) override {
    std::erase_if(pipes_, [&](const auto& entry) {
      return std::ranges::find(processes, entry.first) == processes.end();
    });
    Status first;
    for (const ProcessId process : processes) {
      if (pipes_.contains(process)) continue;
      Result<std::unique_ptr<ServedPipe>> pipe = create_pipe(process);
      if (pipe) pipes_.emplace(process, std::move(*pipe));
      if (!pipe && process == processes.front()) first = pipe.error();
    }
    return first;
  }

  bool answers_for(ProcessId process) const override { return pipes_.contains(process); }

  void add_waits(WaitSet& waits) const override {
    for (const auto& [process, pipe] : pipes_) pipe->add_waits(waits);
  }

  void serve(const WaitSet& waits, const Execute& execute) override {
    for (const auto& [process, pipe] : pipes_) pipe->serve(waits, execute);
  }

 private:
  std::map<ProcessId, std::unique_ptr<ServedPipe>> pipes_;
};

}  // namespace

Result<std::unique_ptr<ControlServer>> make_control_server() { return std::make_unique<PipeServer>(); }

}  // namespace nfr::os
