#include "linux/proc_ids.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include "linux/procfs.hpp"
#include "posix/descriptor.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

// From the namespace of /proc inwards.
std::vector<int64_t> nested_ids(const std::string& directory) {
  const std::string status = read_system_file(directory + "/status");
  std::vector<int64_t> ids;
  for (const std::string_view word : split(value_of_line(status, "NSpid").value_or(""), " \t"))
    ids.push_back(parse_number<int64_t>(word).value_or(0));
  return ids;
}

size_t own_depth() {
  static const size_t depth = std::max<size_t>(nested_ids("/proc/self").size(), 1) - 1;
  return depth;
}

}  // namespace

int64_t id_in_proc(int64_t own_id) {
  if (own_depth() == 0) return own_id;
  // PIDFD_THREAD, from Linux 6.9 on. Before, only a process can be found.
  for (const int flags : {O_EXCL, 0}) {
    const Descriptor handle(static_cast<int>(syscall(SYS_pidfd_open, static_cast<pid_t>(own_id), flags)));
    if (!handle) continue;
    const std::string about = read_system_file("/proc/self/fdinfo/" + std::to_string(handle.get()));
    return std::max<int64_t>(number_of_line(about, "Pid").value_or(0), 0);
  }
  return 0;
}

int64_t own_id_of(int64_t shown) {
  if (own_depth() == 0) return shown;
  const std::vector<int64_t> ids = nested_ids("/proc/" + std::to_string(shown));
  // It may be in a namespace beside the recorder's.
  return ids.size() > own_depth() && id_in_proc(ids[own_depth()]) == shown ? ids[own_depth()] : 0;
}

}  // namespace nfr::os
