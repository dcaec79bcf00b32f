#pragma once

// What the control server and its client share. Each recorded process has a named pipe of messages. A request
// is a command, and a reply the digit of its Outcome and then its text.

#include <string>

#include "windows/system.hpp"

namespace nfr::os {

// A request starts with it, so that none is empty and a later version can be told apart.
inline constexpr char kPipeVersion = '1';
inline constexpr DWORD kMaxPipeRequestSize = 64 << 10;

inline std::wstring pipe_name(ProcessId process) { return LR"(\\.\pipe\nfr_pid)" + std::to_wstring(process); }

}  // namespace nfr::os
