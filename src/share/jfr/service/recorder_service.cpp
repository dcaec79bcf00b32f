#include "jfr/service/recorder_service.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "jfr/dcmd/commands.hpp"
#include "jfr/dcmd/idle_options.hpp"
#include "jfr/dcmd/views.hpp"
#include "jfr/service/source_choice.hpp"
#include "jfr/sources/agent_source.hpp"
#include "runtime/agent/lifeline.hpp"
#include "runtime/host/background.hpp"
#include "runtime/host/control_server.hpp"
#include "runtime/memory_reserve.hpp"
#include "runtime/shortage.hpp"
#include "utilities/log.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

// A service manager asks all processes to end at once, and the program's last moments are worth having.
constexpr Nanos kTerminationGrace = 5 * kSecond;

Error refuse(const Error& error) { return {"cannot start recording: " + error.message}; }

std::string on_one_line(std::string text) {
  for (size_t at = text.find("\n\n"); at != std::string::npos; at = text.find("\n\n"))
    text.replace(at, 2, 1, ' ');
  return text;
}

// A limit that has made a command fail concerns whoever sent it.
os::ControlReply with_limits_met(os::ControlReply reply) {
  if (reply.outcome != os::ControlReply::Outcome::kFailed) return reply;
  for (const std::string& limit : os::withdraw_new_shortages())
    reply.text = std::string(trim(reply.text)) + "\nThe recorder is short of " + limit + ".\n";
  return reply;
}

}  // namespace

std::string working_directory() {
  std::error_code ignored;
  return std::filesystem::current_path(ignored).string();
}

RecorderService::RecorderService(Console& console, Clock& clock)
    : console_(console), clock_(clock), manager_(working_directory(), console, clock) {}

Settings first_settings(const dcmd::StartUp& start_up) {
  Settings first = Settings::off();
  for (const RecordingOptions& recording : start_up.recordings) {
    if (recording.delay == 0) first.merge(recording.settings);
  }
  return first;
}

Result<std::pair<std::string, ChosenSource>> RecorderService::listen(const dcmd::StartUp& start_up) {
  const Settings first = first_settings(start_up);
  auto listener = os::listen_for_agents(first.sampling_interval());
  if (!listener) return Error{"cannot listen for the agent: " + listener.error().message};
  std::string address = with_hook_settings((*listener)->address(), first);
  return std::pair(std::move(address),
                   make_agent_source(std::move(*listener), cover_policy(start_up.source, Stops::kForbidden),
                                     "the agent has been in the program from its start"));
}

Status RecorderService::attach(ProcessId root, ProgramStart program, ChosenSource source) {
  if (const Status ready = manager_.recorder().initialize(); !ready) return refuse(ready.error());
  manager_.recorder().attach(root, std::move(program), std::move(source), true);
  is_attached_ = true;
  manager_.expect_no_standard_output();
  return {};
}

Status RecorderService::open_control() {
  auto control = os::make_control_server();
  if (!control) return control.error();
  control_ = std::move(*control);
  return publish();
}

Status RecorderService::start(ProcessId root, ProgramStart program, ChosenSource source,
                              const dcmd::StartUp& start_up, bool is_parent) {
  is_parent_ = is_parent;
  if (const Status ready = manager_.recorder().initialize(); !ready) return refuse(ready.error());
  manager_.recorder().attach(root, std::move(program), std::move(source), false);
  return start_recordings(start_up);
}

Status RecorderService::start(OpenedScope scope, const dcmd::StartUp& start_up) {
  is_parent_ = true;
  if (const Status ready = manager_.recorder().initialize(); !ready) return refuse(ready.error());
  manager_.recorder().attach(std::move(scope));
  return start_recordings(start_up);
}

Status RecorderService::start_recordings(const dcmd::StartUp& start_up) {
  if (const Status configured = manager_.configure(start_up.configuration); !configured)
    return refuse(configured.error());
  for (const RecordingOptions& options : start_up.recordings) {
    if (const Status started = start_recording(options); !started) return refuse(started.error());
  }

  // The recordings are worth having without it.
  if (const Status published = open_control(); !published) {
    console_.note("commands may not reach this recorder: " + published.error().message +
                  "\nIts socket needs a /tmp that it can write to.");
  }
  for (const std::string& text : start_up.notes) console_.note(text);
  for (const RecordingOptions& options : start_up.recordings) {
    for (const std::string& text :
         dcmd::idle_start_options(options, manager_.abilities(), manager_.configuration()))
      console_.note(text);
  }
  for (const Recording& recording : manager_.recordings()) {
    console_.note(on_one_line(dcmd::describe_start(recording, manager_.recorder().scope().addressee())));
    const std::string outlets = manager_.describe_outlets(recording);
    for (const std::string_view line : split(outlets, "\n")) console_.note(std::string(line));
  }
  if (!wants_reports()) give_up_standard_output();
  return {};
}

// A /tmp that is read-only or full must not keep the program from running. A place that the user chose does.
Status RecorderService::start_recording(RecordingOptions options) {
  const auto started = manager_.start(options);
  if (started) return {};
  const RecorderConfiguration& configuration = manager_.configuration();
  options.disk = false;
  if (!options.may_do_without_disk || configuration.preserve_repository ||
      manager_.repository_parent(configuration) != "/tmp" || !configuration.repository.empty() ||
      !manager_.start(options)) {
    return started.error();
  }
  console_.note(
      fmt::format("{}\nSo the recording stays in memory: its last {}, and nothing if the recorder is killed.",
                  started.error().message.substr(0, started.error().message.find('\n')),
                  format_size(configuration.memory_size)));
  return {};
}

void RecorderService::give_up_standard_output() {
  console_.end_output();
  manager_.expect_no_standard_output();
}

bool RecorderService::wants_reports() const {
  return std::ranges::any_of(manager_.recordings(), [](const auto& recording) {
    return !recording.options.reports_on_exit.empty();
  });
}

Status RecorderService::publish() {
  std::vector<ProcessId> processes;
  // A daemon leaves the processes' ids to their own users' recorders.
  if (manager_.recorder().scope().whole() == nullptr) {
    for (const auto& [id, process] : manager_.recorder().processes().all()) processes.push_back(id);
  }
  if (is_parent_) processes.push_back(os::own_process_id());
  return control_ != nullptr ? control_->publish(processes) : Status();
}

os::ControlReply RecorderService::execute(const std::string& line) try {
  log_debug("command: {}", line);
  if (line != dcmd::kListCommand)
    return with_limits_met(dcmd::execute(line, manager_, manager_.recorder().scope().addressee()));
  const auto running =
      std::ranges::count(manager_.recordings(), Recording::State::kRunning, &Recording::state);
  os::ControlReply reply;
  if (const Scope& scope = manager_.recorder().scope(); scope.whole() != nullptr) {
    reply.text = fmt::format("{}\t{}\tnfr daemon for {}\n", scope.addressee(), running, scope.title());
    return reply;
  }
  for (const auto& [id, process] : manager_.recorder().processes().all())
    reply.text += fmt::format("{}\t{}\t{}\n", id, running, printable(process.program.command));
  return reply;
} catch (const std::bad_alloc&) {
  return {os::ControlReply::Outcome::kFailed, "The recorder has too little memory for this command.\n"};
}

void RecorderService::add_waits(os::WaitSet& waits) const {
  manager_.add_waits(waits);
  if (control_ != nullptr) control_->add_waits(waits);
}

void RecorderService::step(const os::WaitSet& waits) {
  manager_.step(waits);
  static_cast<void>(publish());
  if (control_ != nullptr) control_->serve(waits, [this](const std::string& line) { return execute(line); });
}

bool RecorderService::on_root_end(const os::ProgramEnd& end, const std::function<ResourceUsage()>& reap) {
  FlightRecorder& recorder = manager_.recorder();
  const std::string how = recorder.on_root_end(end, reap);
  is_parent_ = false;
  const bool orderly = end.exit_status || end.called_exit;
  const bool saved = finish_or_go_on(how, orderly, recorder.scope().running_count() == 0);
  if (finished_) return saved;
  recorder.release_root();
  // The others may have ended during the dump.
  if (recorder.scope().running_count() == 0) return finish_or_go_on(how, orderly, true) && saved;
  recorder.scope().promote_oldest();
  static_cast<void>(publish());
  return saved;
}

bool RecorderService::finish_or_go_on(std::string_view reason, bool orderly, bool is_last) {
  NFR_ASSERT(!finished_);
  log_debug("{}, so the recorder {}", reason, is_last ? "ends" : "goes on for the remaining processes");
  const bool saved = manager_.dump_on_exit(reason, orderly, is_last);
  for (const Recording& recording : manager_.recordings()) {
    for (const std::string& view : recording.options.reports_on_exit) {
      if (const Result<std::string> text = dcmd::render_view(view, recording.chunks)) console_.print(*text);
    }
  }
  give_up_standard_output();
  finished_ = is_last;
  if (finished_) manager_.finish();
  return saved;
}

void RecorderService::move_to_background(const std::function<void()>& leave) {
  manager_.between_chunks([&] {
    manager_.prepare_for_fork();
    os::drop_lifelines();
    if (!os::continue_in_background()) leave();
    os::pick_up_lifelines();
  });
}

void RecorderService::give_up() {
  os::note_memory_exhausted();
  console_.note_out_of_memory();
  if (!finished_) manager_.keep_repository();
}

void RecorderService::serve_in_background() try {
  FlightRecorder& recorder = manager_.recorder();
  // So as not to keep a file system busy. Every path has been made absolute.
  std::error_code ignored;
  std::filesystem::current_path("/", ignored);
  for (Nanos deadline = kForever; !finished_;) {
    // A daemon lets go of its streams, and whoever started it may be waiting for that.
    if (recorder.scope().root() != recorder.scope().first_root()) os::give_up_standard_error();
    if (os::termination_requested())
      deadline = std::min(deadline, clock_.now() + (is_attached_ ? 0 : kTerminationGrace));
    const auto needs_attention = [&] {
      return recorder.scope().root_end() || (is_attached_ && !has_recordings()) ||
             (deadline == kForever && os::termination_requested());
    };
    run_loop(*this, {deadline, needs_attention}, clock_);
    if (const std::optional<os::ProgramEnd> end = recorder.scope().root_end()) {
      on_root_end(*end);
    } else if (clock_.now() >= deadline) {
      finish_or_go_on("The recorder was told to end", false, true);
    } else if (is_attached_ && !has_recordings()) {
      finish_or_go_on("Nothing is left to record", true, true);
    }
  }
  if (control_ != nullptr && recorder.scope().root_end()) static_cast<void>(control_->publish({}));
} catch (const std::bad_alloc&) {
  give_up();
}

}  // namespace nfr::jfr
