#include "windows/process_parameters.hpp"

#include <cstddef>

namespace nfr::os {

Result<PROCESS_BASIC_INFORMATION> basic_information(const Handle& process) {
  if (!process) return windows_error();
  PROCESS_BASIC_INFORMATION basics{};
  const NTSTATUS status =
      NtQueryInformationProcess(process.get(), ProcessBasicInformation, &basics, sizeof basics, nullptr);
  if (status != 0) return windows_error(RtlNtStatusToDosError(status));
  return basics;
}

Result<std::wstring> read_parameter(ProcessId id, Parameter which) {
  // The header leaves it unnamed: it follows four numbers and five words.
  constexpr size_t kDirectoryOffset = 4 * sizeof(ULONG) + 5 * sizeof(HANDLE);
  const size_t offset = which == Parameter::kCommandLine ? offsetof(RTL_USER_PROCESS_PARAMETERS, CommandLine)
                                                         : kDirectoryOffset;
  const Handle process = open_process(id, PROCESS_VM_READ);
  const Result<PROCESS_BASIC_INFORMATION> basics = basic_information(process);
  if (!basics) return basics.error();
  const auto read = [&](const void* base, size_t distance, void* into, size_t size) {
    const auto* from = reinterpret_cast<const void*>(reinterpret_cast<Address>(base) + distance);
    return size == 0 || ReadProcessMemory(process.get(), from, into, size, nullptr) != FALSE;
  };
  void* parameters = nullptr;
  UNICODE_STRING place{};
  if (!read(basics->PebBaseAddress, offsetof(PEB, ProcessParameters), &parameters, sizeof parameters) ||
      !read(parameters, offset, &place, sizeof place))
    return windows_error();
  std::wstring text(place.Length / sizeof(wchar_t), L'\0');
  if (!read(place.Buffer, 0, text.data(), text.size() * sizeof(wchar_t))) return windows_error();
  return text;
}

}  // namespace nfr::os
