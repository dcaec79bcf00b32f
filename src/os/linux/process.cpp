#include "runtime/process/process.hpp"

#include <fmt/format.h>
#include <link.h>
#include <poll.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <filesystem>

#include "linux/procfs.hpp"
#include "posix/agent_address.hpp"
#include "posix/descriptor.hpp"
#include "posix/descriptor_room.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::os {
namespace {

ProgramEnd from_wait_status(int status) {
  if (WIFSIGNALED(status)) return {std::nullopt, WTERMSIG(status), WCOREDUMP(status) != 0};
  return {WEXITSTATUS(status)};
}

std::optional<ProgramEnd> end_of_zombie(ProcessId process) {
  // The status is the last word of the line.
  const std::optional<TaskStat> stat = parse_task_stat(trim(read_system_file(proc_path(process, "stat"))));
  const bool may_inspect =
      geteuid() == 0 || number_of_line(read_system_file(proc_path(process, "status")), "Uid") == geteuid();
  if (!stat || stat->state != 'Z' || (stat->wait_status == 0 && !may_inspect)) return std::nullopt;
  return from_wait_status(stat->wait_status);
}

// PIDFD_GET_INFO, which has the status of a reaped process from Linux 6.15 on. Older headers lack it.
std::optional<ProgramEnd> end_of_reaped(int process) {
  constexpr uint64_t kExitInfo = 8;
  struct {
    uint64_t mask = kExitInfo;
    uint32_t others[13] = {};
    int32_t wait_status = 0;
  } info;
  if (ioctl(process, _IOWR(0xff, 11, decltype(info)), &info) != 0 || (info.mask & kExitInfo) == 0)
    return std::nullopt;
  return from_wait_status(info.wait_status);
}

class DescriptorWatch : public ExitWatch {
 public:
  DescriptorWatch(ProcessId id, Descriptor process) : id_(id), process_(std::move(process)) {}

  bool has_exited() const override {
    pollfd state{process_.get(), POLLIN, 0};
    return poll(&state, 1, 0) > 0;
  }
  WaitHandle handle() const override { return process_.get(); }

  ProgramEnd how_it_ended() const override {
    if (const std::optional<ProgramEnd> end = end_of_zombie(id_)) return *end;
    return end_of_reaped(process_.get()).value_or(ProgramEnd{});
  }

 private:
  ProcessId id_;
  Descriptor process_;
};

// For kernels without pidfd_open, a process that has gone already, and more processes than descriptors.
class StatWatch : public ExitWatch {
 public:
  explicit StatWatch(ProcessId process) : id_(process), first_(read()), was_gone_(!first_ && !exists()) {}

  bool has_exited() const override {
    if (was_gone_) return true;
    const std::optional<TaskStat> now = read();
    // Reading takes a descriptor, so a failure alone proves nothing.
    if (!now) return !exists();
    return (first_ && now->start_ticks != first_->start_ticks) || (now->state == 'Z' && now->threads <= 1);
  }
  WaitHandle handle() const override { return kNoHandle; }
  ProgramEnd how_it_ended() const override { return end_of_zombie(id_).value_or(ProgramEnd{}); }

 private:
  bool exists() const { return access(proc_path(id_, "stat").c_str(), R_OK) == 0; }
  std::optional<TaskStat> read() const { return parse_task_stat(read_system_file(proc_path(id_, "stat"))); }

  ProcessId id_;
  std::optional<TaskStat> first_;
  bool was_gone_;
};

}  // namespace

Result<std::unique_ptr<ExitWatch>> watch_exit(ProcessId process) {
  Descriptor descriptor(static_cast<int>(syscall(SYS_pidfd_open, static_cast<pid_t>(process), 0)));
  if (descriptor && leaves_half_of_descriptors(descriptor))
    return std::make_unique<DescriptorWatch>(process, std::move(descriptor));
  return std::make_unique<StatWatch>(process);
}

int64_t id_from_inside(int64_t id) { return innermost_id(id); }

Result<ResidentSet> resident_set(ProcessId process) {
  const std::string status = read_system_file(proc_path(process, "status"));
  const std::optional<int64_t> size = number_of_line(status, "VmRSS");
  const std::optional<int64_t> peak = number_of_line(status, "VmHWM");
  if (!size || !peak) return Error{"no such process"};
  return ResidentSet{static_cast<uint64_t>(*size) * kKilobyte, static_cast<uint64_t>(*peak) * kKilobyte,
                     static_cast<uint64_t>(number_of_line(status, "RssAnon").value_or(*size)) * kKilobyte};
}

Result<std::vector<std::string>> arguments_of(ProcessId process) {
  const std::string block = read_system_file(proc_path(living_thread(process), "cmdline"));
  std::vector<std::string> arguments;
  for (ByteReader in(as_bytes(block)); !in.at_end();) arguments.emplace_back(in.c_string());
  return arguments;
}

Result<std::vector<std::string>> initial_environment(ProcessId process) {
  const std::string block = read_system_file(proc_path(process, "environ"));
  std::vector<std::string> variables;
  for (const std::string_view variable : split(block, std::string_view("\0", 1))) {
    // It holds the recorder's secret.
    if (!variable.starts_with(std::string(kAgentVariable) + "=")) variables.emplace_back(variable);
  }
  return variables;
}

Result<std::vector<CodeMapping>> code_mappings(ProcessId process) {
  return parse_code_mappings(read_system_file(proc_path(process, "maps")));
}

// Every process of this word size has the same vDSO, so the recorder's own will do.
ByteSpan system_image() {
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return {};
  return {reinterpret_cast<const uint8_t*>(header),
          header->e_shoff + size_t{header->e_shnum} * header->e_shentsize};
}

Result<std::string> own_executable() {
  std::error_code error;
  const std::filesystem::path path = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return Error{"cannot read /proc/self/exe: " + error.message()};
  return path.string();
}

}  // namespace nfr::os
