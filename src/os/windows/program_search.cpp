#include "runtime/process/program_search.hpp"

#include "runtime/process/launcher.hpp"
#include "utilities/text.hpp"
#include "windows/system.hpp"

namespace nfr::os {

// A name without a directory is looked for in PATH, and then in the working directory.
Result<std::string> find_program(const std::string& name) {
  std::wstring places(kMaxPathLength, L'\0');
  places.resize(GetEnvironmentVariableW(L"PATH", places.data(), kMaxPathLength));
  places = name.find_first_of("/\\:") == std::string::npos ? places + L";." : L".";
  for (const char* suffix : {".exe", ""}) {
    std::wstring found(kMaxPathLength, L'\0');
    found.resize(SearchPathW(places.c_str(), to_wide(name + suffix).c_str(), nullptr, kMaxPathLength,
                             found.data(), nullptr));
    if (found.empty()) continue;
    if ((GetFileAttributesW(found.c_str()) & FILE_ATTRIBUTE_DIRECTORY) != 0)
      return Error{"it is a directory"};
    // Windows would hand it to cmd, which takes parts of the arguments for commands however they are quoted.
    if (const std::string lower = lowercase(to_utf8(found));
        lower.ends_with(".bat") || lower.ends_with(".cmd"))
      return Error{"it is a batch file. Record `cmd /c FILE` instead"};
    return to_path(found);
  }
  return Error{"there is no such program"};
}

std::string privileges_bar_agent(const std::string&) { return {}; }

}  // namespace nfr::os
