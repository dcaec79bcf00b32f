#pragma once

// What a process keeps of how it was started. No documented call tells this of another process.

#include <string>
#include <vector>

#include "windows/system.hpp"

namespace nfr::os {

Result<PROCESS_BASIC_INFORMATION> basic_information(const Handle& process);

enum class Parameter { kWorkingDirectory, kCommandLine };

// The process may have overwritten it with anything.
Result<std::wstring> read_parameter(ProcessId process, Parameter which);

}  // namespace nfr::os
