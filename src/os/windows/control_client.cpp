#include "runtime/host/control_client.hpp"

#include <algorithm>

#include "runtime/host/control_channel.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"
#include "windows/control_pipe.hpp"
#include "windows/ownership.hpp"

namespace nfr::os {
namespace {

Error silent_recorder() { return {"its recorder does not answer; it may be stopped"}; }

Error foreign_recorder() {
  return {"its recorder belongs to another user. Run the command as that user or as an administrator."};
}

Result<Handle> connect_to_pipe(ProcessId process, Nanos deadline) {
  const std::wstring name = pipe_name(process);
  do {
    // Anyone may have taken the name, so the server must not be able to act as this user.
    Handle pipe(CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr, OPEN_EXISTING,
                            FILE_FLAG_OVERLAPPED | SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION, nullptr));
    if (pipe) {
      if (!is_owned_by_this_user(pipe) && !is_administrator()) return foreign_recorder();
      DWORD mode = PIPE_READMODE_MESSAGE;
      if (!SetNamedPipeHandleState(pipe.get(), &mode, nullptr, nullptr)) return windows_error();
      return pipe;
    }
    const DWORD error = GetLastError();
    if (error == ERROR_ACCESS_DENIED) return foreign_recorder();
    if (error == ERROR_FILE_NOT_FOUND) {
      const Result<ProcessDescription> description = describe_process(process);
      return description ? Error{"it has no recorder that takes commands"} : description.error();
    }
    if (error != ERROR_PIPE_BUSY && error != ERROR_PIPE_NOT_CONNECTED) return windows_error(error);
    WaitNamedPipeW(name.c_str(), to_timeout(100 * kMillisecond));
  } while (monotonic_time() < deadline);
  return silent_recorder();
}

// Waits for the operation that has just returned `is_done`, and gives its error code.
DWORD finish_transfer(const Handle& pipe, OVERLAPPED& operation, BOOL is_done, Nanos patience, DWORD& count) {
  const DWORD error = is_done ? ERROR_SUCCESS : GetLastError();
  if (error != ERROR_SUCCESS && error != ERROR_IO_PENDING && error != ERROR_MORE_DATA) return error;
  if (error == ERROR_IO_PENDING &&
      WaitForSingleObject(operation.hEvent, to_timeout(patience)) != WAIT_OBJECT_0)
    CancelIoEx(pipe.get(), &operation);
  return GetOverlappedResult(pipe.get(), &operation, &count, TRUE) ? ERROR_SUCCESS : GetLastError();
}

}  // namespace

Result<ControlReply> send_command(ProcessId process, const std::string& command, Nanos patience, Side) {
  const std::string request = kPipeVersion + command;
  if (request.size() > kMaxPipeRequestSize) return Error{"the command is too long"};
  const Result<Handle> pipe = connect_to_pipe(process, monotonic_time() + patience);
  if (!pipe) return pipe.error();
  const Handle event(CreateEventW(nullptr, TRUE, FALSE, nullptr));
  if (!event) return windows_error();

  OVERLAPPED operation{.hEvent = event.get()};
  DWORD count = 0;
  BOOL is_done =
      WriteFile(pipe->get(), request.data(), static_cast<DWORD>(request.size()), nullptr, &operation);
  DWORD error = finish_transfer(*pipe, operation, is_done, patience, count);
  std::string reply;
  for (bool has_more = error == ERROR_SUCCESS; has_more; has_more = error == ERROR_MORE_DATA) {
    char part[4096];
    count = 0;
    is_done = ReadFile(pipe->get(), part, sizeof part, nullptr, &operation);
    error = finish_transfer(*pipe, operation, is_done, patience, count);
    reply.append(part, count);
  }
  if (error == ERROR_OPERATION_ABORTED) return silent_recorder();
  if (error != ERROR_SUCCESS || reply.empty())
    return Error{"its recorder closed the connection without an answer"};
  const int outcome = reply[0] - '0';
  const bool is_known = outcome >= 0 && outcome <= static_cast<int>(ControlReply::Outcome::kUnknownCommand);
  return ControlReply{is_known ? static_cast<ControlReply::Outcome>(outcome) : ControlReply::Outcome::kFailed,
                      reply.substr(1)};
}

// Waiting for a pipe does not connect to it.
bool has_recorder(ProcessId process, Side side) {
  if (side == Side::kProcess) return false;
  return WaitNamedPipeW(pipe_name(process).c_str(), 1) || GetLastError() != ERROR_FILE_NOT_FOUND;
}

std::vector<ProcessId> published_processes() {
  std::vector<ProcessId> processes = all_processes();
  std::erase_if(processes, [](ProcessId process) { return !has_recorder(process); });
  std::ranges::sort(processes);
  return processes;
}

}  // namespace nfr::os
