#include "runtime/process/thread_probe.hpp"

#include <fcntl.h>

#include <span>

#include "linux/procfs.hpp"
#include "linux/system_calls.hpp"
#include "posix/descriptor_room.hpp"
#include "runtime/process/inspection.hpp"
#include "utilities/text.hpp"

namespace nfr::os {
namespace {

Address parse_address(std::string_view word) {
  return word.starts_with("0x") ? parse_number<Address>(word.substr(2), 16).value_or(0) : 0;
}

// The kernel says 0 to one who may not know.
std::string parse_wait_channel(std::string_view text) {
  return std::string(text == "0" ? "" : text.substr(0, text.find('.')));
}

// An open file of /proc stays with its thread, and reading it again costs a fifth of opening it.
class ProcProbe : public ThreadProbe {
 public:
  ProcProbe(ProcessId process, ThreadId thread) : process_(process), thread_(thread) {}

  std::optional<ThreadActivity> activity() override {
    static const bool has_counters = access("/proc/self/schedstat", R_OK) == 0;
    Buffer buffer;
    if (has_counters) return parse_thread_activity(read_often(counters_, "schedstat", buffer));
    // Without the scheduler's counters, every look must count as a turn.
    const std::optional<TaskStat> stat = parse_task_stat(read_often(stat_, "stat", buffer));
    return stat ? std::optional(ThreadActivity{stat->times.own.total(), 0, ++looks_}) : std::nullopt;
  }

  std::optional<ContextSwitches> switches() override {
    char buffer[4096];
    std::string_view text = read_often(status_, "status", buffer);
    // The counts come last, after lists of groups and processors.
    const std::string whole =
        text.size() == sizeof buffer ? read_system_file(task_path(process_, thread_, "status")) : "";
    if (!whole.empty()) text = whole;
    const std::optional<int64_t> voluntary = number_of_line(text, "voluntary_ctxt_switches");
    const std::optional<int64_t> involuntary = number_of_line(text, "nonvoluntary_ctxt_switches");
    if (!voluntary || !involuntary) return std::nullopt;
    return ContextSwitches{static_cast<uint64_t>(*voluntary), static_cast<uint64_t>(*involuntary)};
  }

  Nanos system_time() override {
    Buffer buffer;
    const std::optional<TaskStat> stat = parse_task_stat(read_often(stat_, "stat", buffer));
    return stat ? stat->times.own.system : 0;
  }

  ThreadState state() override {
    Buffer buffer;
    const std::string_view text = read_often(stat_, "stat", buffer);
    const size_t name_end = text.rfind(") ");
    switch (name_end == std::string_view::npos || name_end + 2 == text.size() ? 'X' : text[name_end + 2]) {
      case 'R': return ThreadState::kRunning;
      case 'D': return ThreadState::kDiskWait;
      case 'T': return ThreadState::kStopped;
      case 't': return is_held_by_another() ? ThreadState::kStopped : ThreadState::kRunning;
      case 'Z':
      case 'X': return ThreadState::kEnded;
      default: return ThreadState::kSleeping;
    }
  }

  ThreadWait wait() override {
    Buffer buffer;
    ThreadWait wait;
    // NUMBER, six arguments unless it is -1, the stack pointer and the pc.
    const std::vector<std::string_view> words = split(read_file(open_file("syscall"), buffer), " \n");
    if (words.size() >= 3) {
      const long number = parse_number<long>(words[0]).value_or(-1);
      wait = {number < 0 ? "" : system_call_name(number), "", parse_address(words.back()),
              parse_address(words[words.size() - 2])};
    }
    wait.channel = parse_wait_channel(read_file(open_file("wchan"), buffer));
    return wait;
  }

  std::string wait_channel() override {
    Buffer buffer;
    return parse_wait_channel(read_often(channel_, "wchan", buffer));
  }

 private:
  using Buffer = char[512];

  // False if the recorder itself has stopped it for a sample, or it has been let go since.
  bool is_held_by_another() const {
    // A tracer outside this namespace has no id here. Nor has one that is letting go, but only for a moment.
    for (int reading = 0; reading < 2; reading++) {
      const std::string status = read_system_file(task_path(process_, thread_, "status"));
      if (status.find("\nState:\tt") == std::string::npos) return false;
      if (const int64_t tracer = number_of_line(status, "TracerPid").value_or(0); tracer != 0)
        return access(("/proc/self/task/" + std::to_string(tracer)).c_str(), F_OK) != 0;
    }
    return true;
  }

  Descriptor open_file(std::string_view name) const {
    return Descriptor(open(task_path(process_, thread_, name).c_str(), O_RDONLY | O_CLOEXEC));
  }

  static std::string_view read_file(const Descriptor& file, std::span<char> buffer) {
    const ssize_t count = file ? pread(file.get(), buffer.data(), buffer.size(), 0) : 0;
    return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
  }

  std::string_view read_often(Descriptor& kept, std::string_view name, std::span<char> buffer) const {
    if (kept) return read_file(kept, buffer);
    Descriptor file = open_file(name);
    const std::string_view text = read_file(file, buffer);
    if (file && leaves_half_of_descriptors(file)) kept = std::move(file);
    return text;
  }

  ProcessId process_;
  ThreadId thread_;
  Descriptor counters_;
  Descriptor stat_;
  Descriptor status_;
  Descriptor channel_;
  uint64_t looks_ = 0;
};

}  // namespace

Result<std::unique_ptr<ThreadProbe>> probe_thread(ProcessId process, ThreadId thread) {
  return std::make_unique<ProcProbe>(process, thread);
}

}  // namespace nfr::os
