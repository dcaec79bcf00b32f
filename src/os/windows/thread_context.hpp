#pragma once

#include "windows/system.hpp"

namespace nfr::os {

// NOLINTNEXTLINE(misc-redundant-expression): both name the CPU as well
inline constexpr DWORD kUnwindingRegisters = CONTEXT_CONTROL | CONTEXT_INTEGER;

// From os_cpu: whether a stopped thread stands in a system call, be it working or waiting there.
bool is_in_system_call(const CONTEXT& context);

}  // namespace nfr::os
