#include "windows/helper_process.hpp"

#include "runtime/process/process.hpp"
#include "utilities/text.hpp"
#include "windows/command_line.hpp"

namespace nfr::os {

Result<Handle> start_helper_process(std::string_view option, std::vector<HANDLE> handles,
                                    std::span<const std::string> words, HelperStreams streams) {
  const Result<std::string> self = own_executable();
  if (!self) return self.error();
  std::vector<std::string> arguments{*self, std::string(option)};
  for (HANDLE handle : handles) arguments.push_back(std::to_string(reinterpret_cast<uintptr_t>(handle)));
  arguments.insert(arguments.end(), words.begin(), words.end());

  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<uint8_t> storage(size);
  STARTUPINFOEXW startup{{sizeof startup}, reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data())};
  if (streams.output != nullptr) {
    startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
    startup.StartupInfo.hStdOutput = handles.emplace_back(streams.output);
    startup.StartupInfo.hStdError = handles.emplace_back(streams.messages);
  }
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
                                handles.size() * sizeof(HANDLE), nullptr, nullptr) &&
      (create(CREATE_BREAKAWAY_FROM_JOB) || create(0));
  const DWORD error = GetLastError();
  DeleteProcThreadAttributeList(startup.lpAttributeList);
  if (!has_started) return windows_error(error);
  CloseHandle(started.hThread);
  return Handle(started.hProcess);
}

HANDLE inherited_handle(const std::string& word) {
  return reinterpret_cast<HANDLE>(parse_number<uintptr_t>(word).value_or(0));
}

}  // namespace nfr::os
