#include "runtime/process.hpp"

#include <fmt/core.h>
#include <link.h>
#include <poll.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include <filesystem>

#include "linux/procfs.hpp"
#include "posix/agent_address.hpp"
#include "posix/descriptor.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::os {
namespace {

class DescriptorWatch : public ExitWatch {
 public:
  explicit DescriptorWatch(Descriptor process) : process_(std::move(process)) {}

  bool has_exited() const override {
    pollfd state{process_.get(), POLLIN, 0};
    return poll(&state, 1, 0) > 0;
  }
  WaitHandle handle() const override { return process_.get(); }

 private:
  Descriptor process_;
};

// For kernels without pidfd_open, and for a process that has gone already.
class StatWatch : public ExitWatch {
 public:
  explicit StatWatch(ProcessId process) : path_(proc_path(process, "stat")), first_(read()) {}

  bool has_exited() const override {
    const std::optional<TaskStat> now = read();
    return !first_ || !now || now->start_ticks != first_->start_ticks ||
           (now->state == 'Z' && now->threads <= 1);
  }
  WaitHandle handle() const override { return kNoHandle; }

 private:
  std::optional<TaskStat> read() const { return parse_task_stat(read_system_file(path_)); }

  std::string path_;
  std::optional<TaskStat> first_;
};

}  // namespace

Result<std::unique_ptr<ExitWatch>> watch_exit(ProcessId process) {
  Descriptor descriptor(static_cast<int>(syscall(SYS_pidfd_open, static_cast<pid_t>(process), 0)));
  if (descriptor) return std::make_unique<DescriptorWatch>(std::move(descriptor));
  return std::make_unique<StatWatch>(process);
}

Result<ResidentSet> resident_set(ProcessId process) {
  const std::string status = read_system_file(proc_path(process, "status"));
  const std::optional<int64_t> size = number_of_line(status, "VmRSS");
  const std::optional<int64_t> peak = number_of_line(status, "VmHWM");
  if (!size || !peak) return Error{"no such process"};
  return ResidentSet{static_cast<uint64_t>(*size) * kKilobyte, static_cast<uint64_t>(*peak) * kKilobyte};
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

void for_each_path_to_mapped_file(ProcessId process, const std::string& path, Address code,
                                  const std::function<bool(const std::string&)>& accept) {
  if (accept(path) || accept(proc_path(process, "exe"))) return;
  if (path.starts_with('/') && accept(proc_path(process, "root") + path)) return;
  for (const CodeMapping& mapping : code_mappings(process).value_or({})) {
    if (mapping.end <= code) continue;
    accept(path_of_mapping(process, mapping));
    return;
  }
}

// The first also reaches a deleted file, but needs privileges.
std::string path_of_mapping(ProcessId process, const CodeMapping& mapping) {
  const std::string exact =
      proc_path(process, fmt::format("map_files/{:x}-{:x}", mapping.start, mapping.end));
  return access(exact.c_str(), R_OK) == 0 ? exact : proc_path(process, "root") + mapping.path;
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
