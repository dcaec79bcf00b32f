#include "runtime/process/inspection.hpp"

#include <memory>

#include "utilities/text.hpp"
#include "windows/process_parameters.hpp"

namespace nfr::os {

// Its image stays 0, since a process never runs another program.
Result<ProcessDescription> describe_process(ProcessId process) {
  const Handle handle = open_process(process);
  if (!handle && GetLastError() != ERROR_INVALID_PARAMETER) return windows_error();
  // Windows ignores the lowest two bits of an id.
  if (!handle || GetProcessId(handle.get()) != process) return Error{"there is no such process"};
  if (handle.is_signaled()) return Error{"it has exited"};
  std::wstring path(kMaxPathLength, L'\0');
  DWORD length = kMaxPathLength;
  if (!QueryFullProcessImageNameW(handle.get(), 0, path.data(), &length))
    return Error{"it is a part of the system"};
  return ProcessDescription{parent_of(process).value_or(0),
                            std::string(base_name(to_path({path.data(), length}))),
                            threads_of(process).size()};
}

bool has_native_word_size(ProcessId process) {
  const Handle handle = open_process(process);
  BOOL is_32_bit = FALSE;
  return !handle || !IsWow64Process(handle.get(), &is_32_bit) || !is_32_bit;
}

std::string working_directory_of(ProcessId process) {
  return to_path(read_parameter(process, Parameter::kWorkingDirectory).value_or({}));
}

std::string thread_name(ProcessId process, ThreadId thread) {
  static const auto ask =
      system_function<HRESULT WINAPI(HANDLE, wchar_t**)>(L"kernelbase.dll", "GetThreadDescription");
  const Handle handle = open_thread(process, thread);
  wchar_t* name = nullptr;
  if (ask == nullptr || !handle || FAILED(ask(handle.get(), &name))) return {};
  return to_utf8(std::unique_ptr<wchar_t, LocalDeleter>(name).get());
}

std::vector<ThreadId> threads_of(ProcessId process) {
  // A snapshot always has the whole machine's threads.
  const Handle snapshot(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0));
  std::vector<ThreadId> threads;
  THREADENTRY32 entry{sizeof entry};
  for (BOOL found = Thread32First(snapshot.get(), &entry); found;
       found = Thread32Next(snapshot.get(), &entry)) {
    if (entry.th32OwnerProcessID == process) threads.push_back(entry.th32ThreadID);
  }
  return threads;
}

std::vector<ProcessId> all_processes() {
  std::vector<DWORD> ids;
  // Only room left over shows that the list is whole.
  for (DWORD filled = 0; filled == ids.size() * sizeof(DWORD);) {
    ids.resize(2 * ids.size() + 1024);
    if (!EnumProcesses(ids.data(), static_cast<DWORD>(ids.size() * sizeof(DWORD)), &filled)) return {};
    if (filled < ids.size() * sizeof(DWORD)) return {ids.begin(), ids.begin() + filled / sizeof(DWORD)};
  }
  return {};
}

// A process keeps its parent's id when that has ended, and a stranger may have it by now. That one is
// younger.
Result<ProcessId> parent_of(ProcessId process) {
  const Handle handle = open_process(process);
  const Result<PROCESS_BASIC_INFORMATION> basics = basic_information(handle);
  if (!basics) return basics.error();
  const auto parent = static_cast<ProcessId>(basics->InheritedFromUniqueProcessId);
  const Result<ProcessCpuTimes> own = times_of_process(handle);
  const Result<ProcessCpuTimes> parents = times_of_process(open_process(parent));
  if (!own || !parents || parents->birth > own->birth) return Error{"its parent has ended"};
  return parent;
}

Result<uint64_t> group_of(ProcessId) { return FUNCTIONALITY_NOT_IMPLEMENTED; }

bool is_orphan(ProcessId) { return false; }

Result<uint64_t> creation_count() { return FUNCTIONALITY_NOT_IMPLEMENTED; }

Result<Nanos> cpu_clock(ProcessId process) {
  const Result<ProcessCpuTimes> times = times_of_process(open_process(process));
  if (!times) return times.error();
  return times->own.total();
}

}  // namespace nfr::os
