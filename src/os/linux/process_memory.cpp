#include "runtime/process/process_memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <cerrno>

#include "linux/procfs.hpp"
#include "posix/descriptor.hpp"
#include "runtime/host/mapped_file.hpp"
#include "runtime/process/inspection.hpp"
#include "runtime/process/process_files.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

std::string read_maps(ProcessId process) {
  return read_system_file(proc_path(living_thread(process), "maps"));
}

// When the process started, by the clock of the file system.
Nanos start_since_epoch(const TaskStat& stat) {
  timespec now{};
  timespec uptime{};
  clock_gettime(CLOCK_REALTIME, &now);
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  return (now.tv_sec - uptime.tv_sec + static_cast<Nanos>(stat.start_ticks) / sysconf(_SC_CLK_TCK)) * kSecond;
}

// Whether the first is the head of a file whose code has been replaced by a copy, as for huge pages.
bool precedes_moved_code(std::span<const Region> regions) {
  return regions.size() > 2 && regions[0].file_offset == 0 && regions[0].inode != 0 && regions[1].is_code &&
         regions[1].inode != regions[0].inode && regions[1].start == regions[0].end &&
         regions[2].inode == regions[0].inode && regions[2].file_offset != 0;
}

}  // namespace

Result<MemoryLayout> memory_layout(ProcessId process) {
  const std::string maps = read_maps(process);
  if (maps.empty()) return Error{"cannot read " + proc_path(process, "maps")};
  MemoryLayout layout;
  const std::vector<Region> regions = parse_regions(maps);
  for (size_t index = 0; index < regions.size(); index++) {
    const Region& region = regions[index];
    if (region.is_writable) layout.writable_ends.push_back(region.end);
    if ((region.is_code || precedes_moved_code(std::span(regions).subspan(index))) &&
        !code_path(region.path).empty())
      layout.code.push_back(region.as_code());
  }
  return layout;
}

Result<Address> header_of_mapping(ProcessId process, const CodeMapping& mapping) {
  const std::string maps = read_maps(process);
  Address header = 0;
  for (const Region& region : parse_regions(maps)) {
    if (region.inode != mapping.file_number) continue;
    if (region.file_offset == 0) header = region.start;
    if (header != 0 && region.start <= mapping.start && mapping.start < region.end) return header;
  }
  return Error{"it is not mapped"};
}

size_t read_memory(ProcessId process, ThreadId thread, Address address, std::span<uint8_t> into) {
  if (thread == 0) thread = living_thread(process);
  // A filter may forbid the faster way, and by killing.
  static const bool is_filtered = has_seccomp_filter();
  if (!is_filtered) {
    const iovec local{into.data(), into.size()};
    const iovec remote{reinterpret_cast<void*>(address), into.size()};
    const ssize_t count = process_vm_readv(static_cast<pid_t>(thread), &local, 1, &remote, 1, 0);
    if (count >= 0 || errno != ENOSYS) return static_cast<size_t>(std::max<ssize_t>(count, 0));
  }
  const Descriptor memory(open(proc_path(thread, "mem").c_str(), O_RDONLY | O_CLOEXEC));
  const ssize_t count = pread(memory.get(), into.data(), into.size(), static_cast<off_t>(address));
  return static_cast<size_t>(std::max<ssize_t>(count, 0));
}

// Anyone can write to /tmp, so the file must be the process's own: under its true name, its user's, and no
// older than it.
Result<File> open_generated_code_list(ProcessId process) {
  const std::string status = read_system_file(proc_path(process, "status"));
  const std::optional<TaskStat> stat = parse_task_stat(read_system_file(proc_path(process, "stat")));
  const std::shared_ptr<const ProcessFiles> files = files_of(process);
  const std::string name = fmt::format("perf-{}.map", files->is_gone() ? process : innermost_id(process));
  const int64_t user = number_of_line(status, "Uid").value_or(geteuid());
  const Nanos earliest = stat ? start_since_epoch(*stat) : time(nullptr) * kSecond - kMinute;
  Result<File> list = Error{"the process has no " + name};
  files->offer("/tmp/" + name, [&](const std::string& location) {
    const Descriptor place(open(location.c_str(), O_PATH | O_CLOEXEC));
    const std::string route = descriptor_path(place.get());
    struct stat file {};
    if (fstat(place.get(), &file) != 0 || !S_ISREG(file.st_mode) || base_name(read_link(route)) != name ||
        (file.st_uid != user && file.st_uid != 0) || (file.st_mtime + 2) * kSecond < earliest) {
      return false;
    }
    list = File::open_to_read(route);
    return true;
  });
  return list;
}

// A forked child still has its parent's mapped, but not the code that the parent generates later.
Result<File> open_jit_dump(ProcessId process) {
  const std::string maps = read_maps(process);
  const std::string name = fmt::format("jit-{}.dump", innermost_id(process));
  Result<File> dump = Error{"the process has mapped no " + name};
  if (maps.find(name) == std::string::npos) return dump;
  for (const Region& region : parse_regions(maps)) {
    if (dump || base_name(code_path(region.path)) != name) continue;
    files_of(process)->offer_mapping(region.as_code(), [&](const std::string& location) {
      if (file_number(location).value_or(0) == region.inode && map_file(location))
        dump = File::open_to_read(location);
      return bool(dump);
    });
  }
  return dump;
}

Result<File> open_kernel_symbol_list() { return File::open_to_read("/proc/kallsyms"); }

}  // namespace nfr::os
