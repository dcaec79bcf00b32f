#include "windows/system.hpp"

#include <algorithm>

#include "utilities/text.hpp"

namespace nfr::os {

Error windows_error(DWORD code) {
  wchar_t words[512];
  constexpr DWORD kHow =
      FORMAT_MESSAGE_FROM_SYSTEM | FORMAT_MESSAGE_IGNORE_INSERTS | FORMAT_MESSAGE_MAX_WIDTH_MASK;
  const DWORD length = FormatMessageW(kHow, nullptr, code, 0, words, std::size(words), nullptr);
  std::string message(trim(to_utf8({words, length})));
  if (message.ends_with('.')) message.pop_back();
  return {message.empty() ? "error " + std::to_string(code) : message};
}

std::wstring to_wide(std::string_view utf8) {
  std::wstring wide(utf8.size(), L'\0');
  const int size = static_cast<int>(utf8.size());
  wide.resize(static_cast<size_t>(MultiByteToWideChar(CP_UTF8, 0, utf8.data(), size, wide.data(), size)));
  return wide;
}

std::string to_utf8(std::wstring_view wide) {
  std::string utf8(3 * wide.size(), '\0');
  const int size = static_cast<int>(wide.size());
  utf8.resize(static_cast<size_t>(
      WideCharToMultiByte(CP_UTF8, 0, wide.data(), size, utf8.data(), 3 * size, nullptr, nullptr)));
  return utf8;
}

std::string to_path(std::wstring_view wide) {
  std::string path = to_utf8(wide);
  std::ranges::replace(path, '\\', '/');
  return path;
}

Nanos to_nanos(FILETIME time) {
  return static_cast<Nanos>((uint64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime) * 100);
}

DWORD to_timeout(Nanos length) {
  return static_cast<DWORD>((std::clamp<Nanos>(length, 0, kDay) + kMillisecond - 1) / kMillisecond);
}

Handle open_process(ProcessId process, DWORD rights) {
  return Handle(OpenProcess(rights | PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, FALSE,
                            static_cast<DWORD>(process)));
}

Handle open_thread(ProcessId process, ThreadId thread, DWORD rights) {
  Handle handle(
      OpenThread(rights | THREAD_QUERY_LIMITED_INFORMATION | SYNCHRONIZE, FALSE, static_cast<DWORD>(thread)));
  if (!handle || GetProcessIdOfThread(handle.get()) == process) return handle;
  SetLastError(ERROR_INVALID_THREAD_ID);
  return {};
}

Result<ProcessCpuTimes> times_of_process(const Handle& process) {
  FILETIME birth, end, system, user;
  if (!process || !GetProcessTimes(process.get(), &birth, &end, &system, &user)) return windows_error();
  // Counted from 1601, it is too large for nanoseconds.
  return ProcessCpuTimes{.own = {to_nanos(user), to_nanos(system)},
                         .birth = uint64_t{birth.dwHighDateTime} << 32 | birth.dwLowDateTime};
}

Result<CpuTimes> times_of_thread(const Handle& thread) {
  FILETIME birth, end, system, user;
  if (!thread || !GetThreadTimes(thread.get(), &birth, &end, &system, &user)) return windows_error();
  return CpuTimes{to_nanos(user), to_nanos(system)};
}

Handle open_file(const std::string& path, DWORD access, DWORD flags) {
  return Handle(CreateFileW(to_wide(path).c_str(), access,
                            FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING,
                            flags | FILE_FLAG_BACKUP_SEMANTICS, nullptr));
}

}  // namespace nfr::os
