#include "linux/online_processors.hpp"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#include <array>

#include "linux/procfs.hpp"
#include "posix/descriptor.hpp"
#include "utilities/text.hpp"

namespace nfr::os {

std::set<int> listed_processors() {
  const std::vector<int> listed = parse_cpu_list(read_system_file("/sys/devices/system/cpu/online"));
  std::set<int> processors(listed.begin(), listed.end());
  // Linux can be built for 8,192.
  std::array<cpu_set_t, 8192 / CPU_SETSIZE> allowed{};
  if (sched_getaffinity(0, sizeof allowed, allowed.data()) != 0) return processors;
  for (int cpu = 0, left = CPU_COUNT_S(sizeof allowed, allowed.data()); left > 0; cpu++) {
    if (CPU_ISSET_S(cpu, sizeof allowed, allowed.data()) == 0) continue;
    processors.insert(cpu);
    left--;
  }
  return processors;
}

std::set<int> online_processors() {
  // The whole table has megabytes on a large machine.
  const Descriptor table(open("/proc/interrupts", O_RDONLY | O_CLOEXEC));
  std::string start;
  char buffer[1024];
  for (ssize_t count = 0; table && start.find('\n') == std::string::npos &&
                          (count = read(table.get(), buffer, sizeof buffer)) > 0;)
    start.append(buffer, static_cast<size_t>(count));
  std::set<int> processors = listed_processors();
  processors.merge(parse_interrupt_columns(start));
  return processors;
}

std::set<int> parse_interrupt_columns(std::string_view text) {
  std::set<int> processors;
  for (const std::string_view heading : split(text.substr(0, text.find('\n')), " \t")) {
    const auto cpu = heading.starts_with("CPU") ? parse_number<uint16_t>(heading.substr(3)) : std::nullopt;
    if (cpu) processors.insert(*cpu);
  }
  return processors;
}

}  // namespace nfr::os
