#include "runtime/machine/machine.hpp"

#include <fmt/format.h>
#include <sys/utsname.h>

#include "linux/procfs.hpp"
#include "runtime/file.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::os {

Result<std::string> version() {
  utsname names{};
  if (uname(&names) != 0) return last_system_error();
  std::string text;
  const std::string release = read_system_file("/etc/os-release");
  for (const std::string_view name : split(value_of_line(release, "PRETTY_NAME").value_or(""), "\"")) {
    text += fmt::format("{}\n", name);
  }
  return text + fmt::format("uname: {} {} {} {}", names.sysname, names.release, names.version, names.machine);
}

Result<PhysicalMemory> physical_memory() {
  const std::string text = read_system_file("/proc/meminfo");
  const auto bytes = [&](std::string_view key) {
    return static_cast<uint64_t>(number_of_line(text, key).value_or(0)) * kKilobyte;
  };
  if (bytes("MemTotal") == 0) return Error{"cannot read /proc/meminfo"};
  return PhysicalMemory{bytes("MemTotal"), bytes("MemTotal") - bytes("MemAvailable"), bytes("SwapTotal")};
}

}  // namespace nfr::os
