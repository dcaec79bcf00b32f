#include "runtime/machine/machine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "windows/system.hpp"

namespace nfr::os {

Result<std::string> version() {
  // GetVersionEx answers with the release that the program's manifest asks for.
  const auto ask = system_function<NTSTATUS NTAPI(OSVERSIONINFOW*)>(L"ntdll.dll", "RtlGetVersion");
  OSVERSIONINFOW release{sizeof release};
  if (ask == nullptr || ask(&release) != 0) return Error{"the system does not tell its release"};
  const auto wine = system_function<const char*()>(L"ntdll.dll", "wine_get_version");
  return fmt::format("Windows {}.{}, build {}{}", release.dwMajorVersion, release.dwMinorVersion,
                     release.dwBuildNumber, wine != nullptr ? fmt::format(" (Wine {})", wine()) : "");
}

Result<PhysicalMemory> physical_memory() {
  MEMORYSTATUSEX memory{sizeof memory};
  if (!GlobalMemoryStatusEx(&memory)) return windows_error();
  // What it calls the page file is all that can be committed, physical memory included.
  return PhysicalMemory{memory.ullTotalPhys, memory.ullTotalPhys - memory.ullAvailPhys,
                        memory.ullTotalPageFile - std::min(memory.ullTotalPageFile, memory.ullTotalPhys)};
}

}  // namespace nfr::os
