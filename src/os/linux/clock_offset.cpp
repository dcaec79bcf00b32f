#include "runtime/process/clock_offset.hpp"

#include "linux/procfs.hpp"
#include "utilities/text.hpp"

namespace nfr::os {

// The file tells of the time namespace that the process's children will get.
Result<Nanos> clock_offset_of(ProcessId process) {
  const std::string offsets = read_system_file(proc_path(process, "timens_offsets"));
  const std::vector<std::string_view> words = split(offsets, " \t\n");
  if (words.size() < 3) {
    if (read_system_file("/proc/self/timens_offsets").empty()) return 0;
    return Error{"there is no such process"};
  }
  if (read_link(proc_path(process, "ns/time")) != read_link(proc_path(process, "ns/time_for_children")))
    return Error{"it has made a time namespace that it has not entered"};
  return parse_number<Nanos>(words[1]).value_or(0) * kSecond + parse_number<Nanos>(words[2]).value_or(0);
}

}  // namespace nfr::os
