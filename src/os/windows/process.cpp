#include "runtime/process/process.hpp"

#include "runtime/process/inspection.hpp"
#include "runtime/process/process_memory.hpp"
#include "windows/command_line.hpp"
#include "windows/process_parameters.hpp"

namespace nfr::os {
namespace {

// While the handle is open, the id is given to no other process.
class HandleWatch : public ExitWatch {
 public:
  explicit HandleWatch(Handle process) : process_(std::move(process)) {}

  bool has_exited() const override { return process_.is_signaled(); }
  WaitHandle handle() const override { return process_.to_wait_for(); }
  ProgramEnd how_it_ended() const override {
    DWORD status = 0;
    return GetExitCodeProcess(process_.get(), &status) ? ProgramEnd{static_cast<int>(status)} : ProgramEnd{};
  }

 private:
  Handle process_;
};

}  // namespace

Result<std::unique_ptr<ExitWatch>> watch_exit(ProcessId process) {
  Handle handle = open_process(process);
  if (!handle) return windows_error();
  return std::make_unique<HandleWatch>(std::move(handle));
}

int64_t id_from_inside(int64_t id) { return id; }

Result<ResidentSet> resident_set(ProcessId process) {
  const Handle handle = open_process(process);
  PROCESS_MEMORY_COUNTERS memory;
  if (!handle || !GetProcessMemoryInfo(handle.get(), &memory, sizeof memory)) return windows_error();
  return ResidentSet{memory.WorkingSetSize, memory.PeakWorkingSetSize};
}

Result<std::vector<std::string>> arguments_of(ProcessId process) {
  const Result<std::wstring> line = read_parameter(process, Parameter::kCommandLine);
  if (!line) return line.error();
  return split_command_line(*line);
}

// Windows keeps only the present environment. That of nfr is still the one that it received.
Result<std::vector<std::string>> initial_environment(ProcessId process) {
  if (process != GetCurrentProcessId()) return FUNCTIONALITY_NOT_IMPLEMENTED;
  wchar_t* block = GetEnvironmentStringsW();
  if (block == nullptr) return windows_error();
  std::vector<std::string> variables;
  for (const wchar_t* next = block; *next != L'\0'; next += wcslen(next) + 1) {
    // The shell's note of each drive's directory is no variable.
    if (*next != L'=') variables.push_back(to_utf8(next));
  }
  FreeEnvironmentStringsW(block);
  return variables;
}

Result<std::vector<CodeMapping>> code_mappings(ProcessId process) {
  Result<MemoryLayout> layout = memory_layout(process);
  if (!layout) return layout.error();
  return std::move(layout->code);
}

ByteSpan system_image() { return {}; }

Result<std::string> own_executable() {
  std::wstring path(kMaxPathLength, L'\0');
  path.resize(GetModuleFileNameW(nullptr, path.data(), kMaxPathLength));
  if (path.empty()) return windows_error();
  return to_path(path);
}

}  // namespace nfr::os
