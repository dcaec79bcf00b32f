#include "windows/thread_guard.hpp"

#include <array>

#include "windows/helper_process.hpp"

namespace nfr::os {
namespace {

enum GuardHandle { kRecorderHandle, kDismissalHandle, kMemoryHandle, kGuardHandleCount };
using GuardHandles = std::array<HANDLE, kGuardHandleCount>;

std::atomic<DWORD>* map_held_thread(HANDLE memory) {
  return static_cast<std::atomic<DWORD>*>(MapViewOfFile(memory, FILE_MAP_WRITE, 0, 0, 0));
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
  Result<Handle> process =
      start_helper_process(kOption, {recorder.get(), guard->dismissal_.get(), memory.get()});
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
  for (size_t i = 0; i < handles.size(); i++) handles[i] = inherited_handle(words[i]);
  const std::atomic<DWORD>* held = map_held_thread(handles[kMemoryHandle]);
  if (held == nullptr ||
      WaitForMultipleObjects(kMemoryHandle, handles.data(), FALSE, INFINITE) == WAIT_FAILED)
    return 1;
  if (const Handle thread(OpenThread(THREAD_SUSPEND_RESUME, FALSE, held->load())); thread)
    ResumeThread(thread.get());
  return 0;
}

}  // namespace nfr::os
