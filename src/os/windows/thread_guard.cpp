#include "windows/thread_guard.hpp"

#include <array>
#include <vector>

#include "runtime/process/process.hpp"
#include "utilities/text.hpp"
#include "windows/command_line.hpp"

namespace nfr::os {
namespace {

enum GuardHandle { kRecorderHandle, kDismissalHandle, kMemoryHandle, kGuardHandleCount };
using GuardHandles = std::array<HANDLE, kGuardHandleCount>;

std::atomic<DWORD>* map_held_thread(HANDLE memory) {
  return static_cast<std::atomic<DWORD>*>(MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0));
}

// It inherits these handles and no others, so nobody who reads the recorder's streams waits for it.
Result<Handle> start_guard_process(GuardHandles handles) {
  const Result<std::string> self = own_executable();
  if (!self) return self.error();
  std::vector<std::string> arguments{*self, std::string(ThreadGuard::kOption)};
  for (HANDLE handle : handles) arguments.push_back(std::to_string(reinterpret_cast<uintptr_t>(handle)));

  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<uint8_t> storage(size);
  STARTUPINFOEXW startup{{sizeof startup}, reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data())};
  if (!InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size)) return windows_error();
  PROCESS_INFORMATION started{};
  const auto create = [&](DWORD flags) {
    return CreateProcessW(to_wide(*self).c_str(), join_command_line(arguments).data(), nullptr, nullptr, TRUE,
                          flags | DETACHED_PROCESS | EXTENDED_STARTUPINFO_PRESENT, nullptr, nullptr,
                          &startup.StartupInfo, &started);
  };
  // The end of a console or of a job must not take both processes. Not every job lets one out.
  const bool has_started =
      UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles.data(),
                                sizeof handles, nullptr, nullptr) &&
      (create(CREATE_BREAKAWAY_FROM_JOB) || create(0));
  const DWORD error = GetLastError();
  DeleteProcThreadAttributeList(startup.lpAttributeList);
  if (!has_started) return windows_error(error);
  CloseHandle(started.hThread);
  return Handle(started.hProcess);
}

}  // namespace

Result<std::unique_ptr<ThreadGuard>> ThreadGuard::start() {
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  auto guard = std::make_unique<ThreadGuard>();
  const Handle recorder(OpenProcess(SYNCHRONIZE, TRUE, GetCurrentProcessId()));
  guard->dismissal_ = Handle(CreateEventW(&inherited, TRUE, FALSE, nullptr));
  const Handle memory(
      CreateFileMappingW(INVALID_HANDLE_VALUE, &inherited, PAGE_READWRITE, 0, sizeof *held_, nullptr));
  guard->held_ = map_held_thread(memory.get());
  if (!recorder || !guard->dismissal_ || guard->held_ == nullptr) return windows_error();
  Result<Handle> process = start_guard_process({recorder.get(), guard->dismissal_.get(), memory.get()});
  if (!process) return process.error();
  guard->process_ = std::move(*process);
  return guard;
}

ThreadGuard::~ThreadGuard() {
  if (dismissal_) SetEvent(dismissal_.get());
  if (held_ != nullptr) UnmapViewOfFile(held_);
}

int ThreadGuard::serve(std::span<const std::string> words) {
  GuardHandles handles{};
  if (words.size() != handles.size()) return 2;
  for (size_t i = 0; i < handles.size(); i++)
    handles[i] = reinterpret_cast<HANDLE>(parse_number<uintptr_t>(words[i]).value_or(0));
  const std::atomic<DWORD>* held = map_held_thread(handles[kMemoryHandle]);
  if (held == nullptr ||
      WaitForMultipleObjects(kMemoryHandle, handles.data(), FALSE, INFINITE) == WAIT_FAILED)
    return 1;
  if (const Handle thread(OpenThread(THREAD_SUSPEND_RESUME, FALSE, held->load())); thread)
    ResumeThread(thread.get());
  return 0;
}

}  // namespace nfr::os
