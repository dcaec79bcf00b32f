#pragma once

// Windows' own headers, and its handles, errors, text and times in the recorder's terms.

#define WIN32_LEAN_AND_MEAN
#define NOGDI
#include <windows.h>
// These need the one above.
#include <psapi.h>
#include <sddl.h>
#include <shellapi.h>
#include <tlhelp32.h>
#include <winternl.h>

#include <string>
#include <string_view>
#include <utility>

#include "runtime/host/wait.hpp"
#include "runtime/machine/cpu_performance.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

// In UTF-16 units, with its NUL.
inline constexpr DWORD kMaxPathLength = 32768;

class Handle {
 public:
  Handle() = default;
  // Some calls fail with null, and others with INVALID_HANDLE_VALUE.
  explicit Handle(HANDLE handle) : handle_(handle == INVALID_HANDLE_VALUE ? nullptr : handle) {}
  Handle(Handle&& other) noexcept : handle_(other.release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  // It leaves the last error alone, so that a caller can still ask for it.
  ~Handle() {
    const DWORD error = GetLastError();
    if (handle_ != nullptr) CloseHandle(handle_);
    SetLastError(error);
  }

  explicit operator bool() const { return handle_ != nullptr; }
  HANDLE get() const { return handle_; }
  HANDLE release() { return std::exchange(handle_, nullptr); }
  WaitHandle to_wait_for() const { return reinterpret_cast<WaitHandle>(handle_); }
  // For a process or a thread: it has ended.
  bool is_signaled() const { return WaitForSingleObject(handle_, 0) == WAIT_OBJECT_0; }

 private:
  HANDLE handle_ = nullptr;
};

// For what the system allocates on a caller's behalf.
struct LocalDeleter {
  void operator()(void* memory) const { LocalFree(memory); }
};

Error windows_error(DWORD code = GetLastError());

std::wstring to_wide(std::string_view utf8);
std::string to_utf8(std::wstring_view wide);
// With forward slashes, which Windows takes as well, and which the shared code looks for.
std::string to_path(std::wstring_view wide);

Nanos to_nanos(FILETIME time);

// Rounded up.
DWORD to_timeout(Nanos length);

// Null where this release of Windows lacks it.
template <typename Function>
Function* system_function(const wchar_t* library, const char* name) {
  return reinterpret_cast<Function*>(
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(library), name)));
}

// Each may also be waited for, and asked for its times.
Handle open_process(ProcessId process, DWORD rights = 0);
// Fails if the id has passed to a thread of another process.
Handle open_thread(ProcessId process, ThreadId thread, DWORD rights = 0);

Result<ProcessCpuTimes> times_of_process(const Handle& process);
Result<CpuTimes> times_of_thread(const Handle& thread);

// With no access it only serves to ask about the file, which may be a directory. Others may still write,
// rename and delete it.
Handle open_file(const std::string& path, DWORD access, DWORD flags = 0);

}  // namespace nfr::os
