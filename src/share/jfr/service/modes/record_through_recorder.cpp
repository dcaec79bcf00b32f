#include <fmt/format.h>

#include <filesystem>

#include "jfr/dcmd/commands.hpp"
#include "jfr/dcmd/options.hpp"
#include "jfr/metadata/types.hpp"
#include "jfr/recorder/counter_options.hpp"
#include "jfr/recorder/recording_control.hpp"
#include "jfr/service/modes/record_request.hpp"
#include "runtime/host/background.hpp"
#include "runtime/host/control_channel.hpp"
#include "runtime/host/control_client.hpp"
#include "runtime/process/access.hpp"
#include "runtime/process/inspection.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

constexpr Nanos kReplyPatience = 10 * kSecond;
constexpr Nanos kPatienceWithDump = 5 * kMinute;
constexpr Nanos kLookPeriod = 100 * kMillisecond;

std::string start_command(const RecordRequest& request, const std::string& name) {
  std::error_code ignored;
  // It is a name, not a pattern.
  std::string filename;
  for (const char letter : std::filesystem::absolute(request.output, ignored).string())
    filename.append(letter == '%' ? 2 : 1, letter);
  std::string line =
      fmt::format("JFR.start name={} dumponexit=true {}", name, dcmd::quoted({"filename", filename, true}));
  line += request.hook_options;
  // Should this process be killed, the recording ends by itself, or stays within the default maxsize.
  if (request.duration != kForever) line += fmt::format(" duration={}ns", request.duration + kReplyPatience);
  for (const TypeDescriptor& type : known_types()) {
    const EventSetting& setting = request.settings[type.id];
    // A recorder of an earlier release does not know those.
    if (Settings::is_from_hooks(type.id) && !request.settings.needs_hooks()) continue;
    if (is_counter_sample(type.id) && !setting.enabled) continue;
    for (const auto& [key, value] : request.settings.values_of(type.id))
      line += key != "period" ? fmt::format(" {}#{}=\"{}\"", type.name, key, value) : "";
    if (Settings::has(type.name, "enabled"))
      line += fmt::format(" {}#enabled={}", type.name, setting.enabled);
    if (const std::string period = setting.period_text(); Settings::has(type.name, "period"))
      line += fmt::format(" {}#period=\"{}\"", type.name, period.empty() ? "infinity" : period);
  }
  for (const ApplicationSetting& setting : request.settings.application().front()) {
    const size_t equals = setting.text.find('=');
    line += ' ' + dcmd::quoted({'+' + setting.pattern + '#' + setting.text.substr(0, equals),
                                setting.text.substr(equals + 1), true});
  }
  return line;
}

std::string text_of(const os::ControlReply& reply) {
  std::string text;
  append_printable(text, trim(reply.text), "\n");
  return text;
}

// Empty if the process has no recorder.
std::vector<ProcessId> recorded_with(ProcessId process) {
  std::vector<ProcessId> processes;
  const Result<os::ControlReply> reply = os::send_command(process, dcmd::kListCommand, kReplyPatience);
  for (const std::string_view line : reply ? split(reply->text, "\n") : std::vector<std::string_view>()) {
    if (const auto id = parse_number<ProcessId>(line.substr(0, line.find('\t')))) processes.push_back(*id);
  }
  return processes;
}

bool descends_from(ProcessId process, ProcessId ancestor) {
  while (process > 0 && process != ancestor) process = os::parent_of(process).value_or(0);
  return process == ancestor;
}

template <typename Condition>
void wait_for(Nanos deadline, Condition is_over) {
  while (!is_over() && os::monotonic_time() < deadline) {
    os::WaitSet waits;
    waits.wake_by(std::min(deadline, os::monotonic_time() + kLookPeriod));
    waits.wait();
  }
}

}  // namespace

Delegation record_through_recorder(const RecordRequest& request, ProcessId process, Console& console) {
  using enum Delegation::Outcome;
  std::vector<ProcessId> processes = recorded_with(process);
  const auto watch = os::watch_exit(process);
  if (processes.empty() || !watch) return {kNoRecorder};
  const auto others =
      std::ranges::count_if(processes, [&](ProcessId id) { return !descends_from(id, process); });
  // The recorder's file would hold them too.
  if (others > 0 && request.hook_options.empty() && request.source == SourceKind::kAutomatic &&
      (os::kernel_sampler_access(process).is_usable() || os::suspension_access(process).is_usable())) {
    return {kNoRecorder};
  }
  const std::string name = fmt::format("nfr-record-{}", os::own_process_id());
  const std::string earlier_file = os::file_identity(request.output).value_or("");
  const Result<os::ControlReply> started =
      os::send_command(process, start_command(request, name), kReplyPatience);
  if (!started || started->outcome != os::ControlReply::Outcome::kDone) {
    return {kRefused,
            {fmt::format("the recorder of process {} refuses.\n{}", process,
                         started ? text_of(*started) : started.error().message)}};
  }
  console.note(
      fmt::format("recording process {} {}, through the recorder that it has.", process, request.length()));
  if (others > 0)
    console.note(
        fmt::format("the file will also hold {} of that recorder.", count_of(others, "other process")));
  const RecorderConfiguration usual;
  if (request.stack_depth != usual.stack_depth || request.max_chunk_size != usual.max_chunk_size ||
      request.debug_memory != usual.debug_memory || !request.debug_directories.empty())
    console.note(
        "that recorder keeps its own stack depth, chunk size and debug files. Name a --source to use yours.");
  wait_for(request.deadline(), [&] { return os::termination_requested() || (*watch)->has_exited(); });

  // A recorder answers under the id of any process that it still has. Without one it dumps by itself.
  processes.insert(processes.begin(), process);
  const auto is_written = [&] { return os::file_identity(request.output).value_or("") != earlier_file; };
  std::string failure = "its recorder has ended";
  for (const ProcessId id : processes) {
    const Result<os::ControlReply> stopped = os::send_command(id, "JFR.stop name=" + name, kPatienceWithDump);
    if (!stopped) continue;
    if (stopped->outcome == os::ControlReply::Outcome::kDone) return {kWritten};
    failure = text_of(*stopped);
    break;
  }
  if ((*watch)->has_exited()) wait_for(os::monotonic_time() + kReplyPatience, is_written);
  return is_written() ? Delegation{kWritten} : Delegation{kFailed, request.cannot_write({failure})};
}

}  // namespace nfr::jfr
