#include "runtime/process/access.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstring>

#include "linux/filtered_call.hpp"
#include "linux/perf_event.hpp"
#include "linux/perf_remedy.hpp"
#include "linux/procfs.hpp"
#include "linux/thread_registers.hpp"
#include "runtime/process/inspection.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

using enum Access::Level;

std::optional<int> setting(const char* name) {
  return parse_number<int>(trim(read_system_file(std::string("/proc/sys/kernel/") + name)));
}

// The first namespace maps every id to itself.
bool is_in_user_namespace() {
  const std::string map = read_system_file("/proc/self/uid_map");
  return !map.empty() && split(map, " \n") != std::vector<std::string_view>{"0", "0", "4294967295"};
}

Access lacking() { return {kNotImplemented, "it is not implemented for this CPU"}; }

Access filtered(std::string_view call) {
  return {kDenied, fmt::format("a seccomp filter on nfr forbids {}", call),
          fmt::format("Allow {} in the container's or service's filter, or run nfr outside it.", call)};
}

// Why the kernel would keep this user from the process's memory, whatever the way.
std::optional<Access> barred_by_owner(ProcessId process) {
  const ThreadId thread = living_thread(process);
  if (!read_link(proc_path(thread, "exe")).empty()) return std::nullopt;
  const int64_t user = number_of_line(read_system_file(proc_path(thread, "status")), "Uid").value_or(0);
  if (geteuid() == 0) {
    return Access{kDenied, "root lacks CAP_SYS_PTRACE here, or a security module forbids it",
                  "Give nfr that capability: in a container, --cap-add SYS_PTRACE."};
  }
  if (user != geteuid()) {
    return Access{kDenied, fmt::format("it belongs to user {}", user),
                  user == 0 ? "Run nfr as root." : "Run nfr as that user or as root."};
  }
  return Access{kDenied, "it has changed its user or rights, or has made itself undumpable",
                "Run nfr as root."};
}

std::optional<Access> barred_by_yama(std::optional<ProcessId> process) {
  const int scope = setting("yama/ptrace_scope").value_or(0);
  const bool barred = process ? !Descriptor(open(proc_path(living_thread(*process), "mem").c_str(), O_RDONLY))
                              : scope >= (geteuid() == 0 ? 3 : 2);
  if (!barred) return std::nullopt;
  if (scope == 0) return Access{kDenied, "a security module forbids reading its memory", "Run nfr as root."};
  return Access{kDenied, fmt::format("kernel.yama.ptrace_scope is {}", scope),
                scope >= 3 ? "Only a reboot can lower that setting."
                           : "Run nfr as root, or: sudo sysctl kernel.yama.ptrace_scope=0"};
}

int perf_error(ThreadId thread, bool with_kernel) {
  perf_event_attr attributes = sampling_attributes(kSecond, 0, with_kernel);
  attributes.disabled = 1;
  attributes.inherit = 0;
  return error_of([&] { return static_cast<bool>(open_perf_event(attributes, thread, -1)); });
}

std::optional<ProcessId> tracer_of(ProcessId process) {
  // Another nfr traces a thread for microseconds at a time, a debugger for good.
  std::optional<int64_t> tracer;
  for (int look = 0; look < 3; look++) {
    tracer = number_of_line(read_system_file(proc_path(living_thread(process), "status")), "TracerPid");
    if (tracer.value_or(0) == 0) return std::nullopt;
    usleep(2000);
  }
  return tracer;
}

}  // namespace

Access kernel_sampler_access(std::optional<ProcessId> process) {
  if (pd_sampled_registers() == 0) return lacking();
  const std::optional<int> paranoia = setting("perf_event_paranoid");
  const auto by_paranoia = [&](Access::Level level, std::string_view effect) {
    return Access{level, fmt::format("{}kernel.perf_event_paranoid is {}", effect, paranoia.value_or(0)),
                  remedy_for({.is_total = level == kDenied,
                              .is_root = geteuid() == 0,
                              .is_in_user_namespace = is_in_user_namespace(),
                              .last_capability = setting("cap_last_cap").value_or(0)})};
  };
  if (const int error = perf_error(0, false); error != 0) {
    if (error == EACCES && paranoia > 2) return by_paranoia(kDenied, "");
    if (!paranoia) return {kDenied, "this kernel has no perf events"};
    if (has_seccomp_filter()) return filtered("perf_event_open");
    return {kDenied, fmt::format("perf_event_open fails: {}", std::strerror(error))};
  }
  if (process) {
    if (const int error = perf_error(living_thread(*process), false); error != 0) {
      return barred_by_owner(*process).value_or(
          Access{kDenied, fmt::format("perf_event_open fails: {}", std::strerror(error))});
    }
    if (const std::optional<Access> barred = barred_by_owner(*process)) return *barred;
  }
  return perf_error(0, true) == 0 ? Access{} : by_paranoia(kPartial, "system time has no stacks, since ");
}

Access suspension_access(std::optional<ProcessId> process) {
  if (pd_sampled_registers() == 0) return lacking();
  // No process has this id, so where the call gets through at all it says so.
  if (const int error = error_of([] { return ptrace(PTRACE_SEIZE, 0, 0, 0) == 0; }); error != ESRCH) {
    return has_seccomp_filter() ? filtered("ptrace")
                                : Access{kDenied, fmt::format("ptrace fails: {}", std::strerror(error))};
  }
  if (const std::optional<Access> barred = process ? barred_by_owner(*process) : std::nullopt) return *barred;
  if (const std::optional<Access> barred = barred_by_yama(process)) return *barred;
  if (const std::optional<ProcessId> tracer = process ? tracer_of(*process) : std::nullopt) {
    return {kDenied,
            fmt::format("it is being traced by {} (process {})", printable(thread_name(*tracer, *tracer)),
                        *tracer),
            "Detach that debugger, or use --source kernel."};
  }
  return {};
}

Access inspection_access(std::optional<ProcessId> process) {
  if (read_system_file("/proc/self/stat").empty()) return {kDenied, "/proc is not mounted", "Mount it."};
  std::optional<Access> barred = process ? barred_by_owner(*process) : std::nullopt;
  if (!barred) barred = barred_by_yama(process);
  if (!barred) return {};
  return {kPartial, "waiting threads have no stacks, since " + barred->cause, barred->remedy};
}

bool shares_socket_names(ProcessId process) {
  struct stat ours {};
  struct stat theirs {};
  if (innermost_id(process) != process) return false;
  if (stat("/tmp", &ours) != 0 || stat(proc_path(process, "root/tmp").c_str(), &theirs) != 0) return true;
  return ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

}  // namespace nfr::os
