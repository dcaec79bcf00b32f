#include "runtime/process/inspection.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "linux/proc_ids.hpp"
#include "linux/procfs.hpp"
#include "posix/descriptor.hpp"
#include "utilities/hash_map.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

std::optional<TaskStat> stat_of(ProcessId process) {
  std::optional<TaskStat> stat = parse_task_stat(read_system_file(proc_path(process, "stat")));
  if (stat) stat->parent = own_id_of(stat->parent);
  return stat;
}

}  // namespace

Result<ProcessDescription> describe_process(ProcessId process) {
  const std::optional<TaskStat> stat = stat_of(process);
  if (!stat) return Error{"there is no such process"};
  if (stat->is_secondary_thread) {
    const auto group = number_of_line(read_system_file(proc_path(process, "status")), "Tgid");
    return Error{fmt::format("that is a thread of process {0}.\nName the process: {0}.",
                             own_id_of(group.value_or(0)))};
  }
  if (stat->is_kernel_thread) return Error{"it is a thread of the kernel"};
  if (stat->has_ended() && stat->threads <= 1)
    return Error{fmt::format("it has exited, and is a zombie until process {} waits for it", stat->parent)};

  const ThreadId thread = stat->has_ended() ? living_thread(process) : process;
  const std::optional<TaskStat> living = thread == process ? stat : stat_of(thread);
  // In an exec the new image has no stack for a moment, and in an exit it has none for good.
  const std::string executable = read_link(proc_path(thread, "exe"));
  const uint64_t image = living && !executable.empty() ? living->stack_start : 0;
  return ProcessDescription{stat->parent,
                            executable.empty() ? stat->name : std::string(base_name(undeleted(executable))),
                            static_cast<size_t>(stat->threads - (stat->has_ended() ? 1 : 0)),
                            image == 0 ? 0 : MixingHash()(undeleted(executable)) ^ image};
}

bool has_native_word_size(ProcessId process) {
  const Descriptor file(open(proc_path(process, "exe").c_str(), O_RDONLY | O_CLOEXEC));
  char identity[5] = {};
  if (!file || read(file.get(), identity, sizeof identity) != sizeof identity) return true;
  return identity[4] == static_cast<char>(sizeof(Address) / 4);
}

std::string working_directory_of(ProcessId process) { return read_link(proc_path(process, "cwd")); }

std::string thread_name(ProcessId process, ThreadId thread) {
  std::string name = read_system_file(task_path(process, thread, "comm"));
  if (!name.empty()) name.pop_back();
  return name;
}

std::vector<ThreadId> threads_of(ProcessId process) {
  std::vector<ThreadId> threads = ids_listed_in(proc_path(process, "task"));
  // The first thread stays listed for as long as any other lives.
  const std::optional<TaskStat> first =
      parse_task_stat(read_system_file(task_path(process, process, "stat")));
  if (!first || first->has_ended()) std::erase(threads, process);
  return threads;
}

std::vector<ProcessId> all_processes() { return ids_listed_in("/proc"); }

Result<ProcessId> parent_of(ProcessId process) {
  if (const std::optional<TaskStat> stat = stat_of(process)) return stat->parent;
  return Error{"there is no such process"};
}

Result<uint64_t> group_of(ProcessId process) {
  const pid_t group = getpgid(static_cast<pid_t>(process));
  return group > 0 ? Result<uint64_t>(group) : Error{"there is no such process"};
}

// A process is born into its parent's session, and can leave that only for one of its own.
bool is_orphan(ProcessId process) {
  const pid_t session = getsid(static_cast<pid_t>(process));
  const ProcessId parent = parent_of(process).value_or(0);
  return session > 0 && session != process && parent > 0 && getsid(static_cast<pid_t>(parent)) != session;
}

// The id that was given out last. A container's /proc/loadavg may be made up, so it is the second choice.
Result<uint64_t> creation_count() {
  std::string text = read_system_file("/proc/sys/kernel/ns_last_pid");
  if (text.empty()) text = read_system_file("/proc/loadavg");
  const std::vector<std::string_view> words = split(text, " \n");
  if (const auto id = words.empty() ? std::nullopt : parse_number<uint64_t>(words.back())) return *id;
  return Error{"cannot read /proc/loadavg"};
}

Result<Nanos> cpu_clock(ProcessId process) {
  // The number of its clock, as clock_getcpuclockid would give it at the cost of another system call.
  constexpr unsigned kScheduledTime = 2;
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(process) << 3 | kScheduledTime);
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return Error{"there is no such process"};
  return time.tv_sec * kSecond + time.tv_nsec;
}

}  // namespace nfr::os
