#include "runtime/process/launcher.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "runtime/process/process.hpp"
#include "windows/command_line.hpp"
#include "windows/system.hpp"

namespace nfr::os {
namespace {

class CreatedProcess : public LaunchedProgram {
 public:
  explicit CreatedProcess(Handle process) : process_(std::move(process)), id_(GetProcessId(process_.get())) {}

  ProcessId id() const override { return id_; }
  WaitHandle handle() const override { return process_.to_wait_for(); }

  std::optional<ProgramEnd> attend() override {
    if (!process_.is_signaled()) return std::nullopt;
    DWORD status = 0;
    return GetExitCodeProcess(process_.get(), &status) ? ProgramEnd{static_cast<int>(status)} : ProgramEnd{};
  }

  ResourceUsage reap() override {
    return {times_of_process(process_).value_or({}).own, resident_set(id_).value_or({}).peak};
  }

 private:
  Handle process_;
  ProcessId id_;
};

// The program shares the console, and so gets these too. It decides whether they end it. Unlike ignoring
// them, a handler is not inherited.
BOOL WINAPI outlive_console_event(DWORD event) {
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

HANDLE inheritable_stream(DWORD which) {
  HANDLE stream = GetStdHandle(which);
  SetHandleInformation(stream, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  return stream;
}

}  // namespace

Result<std::unique_ptr<LaunchedProgram>> launch(const std::string& path,
                                                const std::vector<std::string>& arguments,
                                                const AgentInvitation&,
                                                const std::function<Status(ProcessId)>& before_start) {
  std::wstring file = to_wide(path);
  std::ranges::replace(file, L'/', L'\\');
  STARTUPINFOW startup{.cb = sizeof startup,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdInput = inheritable_stream(STD_INPUT_HANDLE),
                       .hStdOutput = inheritable_stream(STD_OUTPUT_HANDLE),
                       .hStdError = inheritable_stream(STD_ERROR_HANDLE)};
  PROCESS_INFORMATION created;
  if (!CreateProcessW(file.c_str(), join_command_line(arguments).data(), nullptr, nullptr, TRUE,
                      CREATE_SUSPENDED, nullptr, nullptr, &startup, &created)) {
    // The system's own words for this have a blank to fill in.
    return GetLastError() == ERROR_BAD_EXE_FORMAT ? Error{"it is not a Windows program"} : windows_error();
  }
  Handle process(created.hProcess);
  const Handle first_thread(created.hThread);
  SetConsoleCtrlHandler(outlive_console_event, TRUE);

  Status ready = before_start ? before_start(created.dwProcessId) : Status();
  if (ready && ResumeThread(first_thread.get()) == static_cast<DWORD>(-1)) ready = windows_error();
  if (!ready) {
    TerminateProcess(process.get(), EXIT_FAILURE);
    return ready.error();
  }
  static_cast<void>(std::freopen("NUL", "rb", stdin));
  return std::make_unique<CreatedProcess>(std::move(process));
}

// A crash is a status too, such as 0xC0000005.
void exit_like(const ProgramEnd& end) { std::exit(end.exit_status.value_or(EXIT_FAILURE)); }

}  // namespace nfr::os
