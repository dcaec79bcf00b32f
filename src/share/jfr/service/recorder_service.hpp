#pragma once

#include "jfr/dcmd/options.hpp"
#include "jfr/service/console.hpp"
#include "jfr/service/loop.hpp"
#include "jfr/service/recording_manager.hpp"
#include "runtime/host/control_channel.hpp"
#include "runtime/host/control_server.hpp"
#include "runtime/process/launcher.hpp"

namespace nfr::jfr {

std::string working_directory();
// Of the recordings that start at once.
Settings first_settings(const dcmd::StartUp& start_up);

// A recorder that takes JFR.* commands and stays for as long as any process of its tree does.
// Destroying it undoes all that its start has done.
class RecorderService final : public LoopWork {
 public:
  explicit RecorderService(Console& console, Clock& clock = system_clock());

  // The first step of a start with the agent. Gives the address for the agents, and their source.
  static Result<std::pair<std::string, ChosenSource>> listen(const dcmd::StartUp& start_up);
  void set_hook_obstacle(std::string obstacle) { manager_.recorder().set_hook_obstacle(std::move(obstacle)); }
  // Before the program runs. A parent answers under its own id too, which is all that its user knows.
  Status start(ProcessId root, ProgramStart program, ChosenSource source, const dcmd::StartUp& start_up,
               bool is_parent);
  // The same for a daemon, which answers under its own id alone.
  Status start(OpenedScope scope, const dcmd::StartUp& start_up);
  // Ends a daemon in good order. False if a dump failed.
  bool shut_down(std::string_view reason) { return finish_or_go_on(reason, true, true); }

  // In place of a start, for a running process. The service then also ends with its last recording.
  Status attach(ProcessId root, ProgramStart program, ChosenSource source);
  Status open_control();
  bool answers_for(ProcessId process) const { return control_ != nullptr && control_->answers_for(process); }
  os::ControlReply execute(const std::string& line);
  bool has_recordings() const { return !manager_.recordings().empty(); }

  void add_waits(os::WaitSet& waits) const override;
  void step(const os::WaitSet& waits) override;

  // Writes what is due at an exit; false if that failed. If processes remain, the oldest becomes the root.
  bool on_root_end(const os::ProgramEnd& end, const std::function<ResourceUsage()>& reap = nullptr);
  // After std::bad_alloc: keeps what the repository has, and says so. Only destroying it may follow.
  void give_up();
  bool is_finished() const { return finished_; }
  // As os::continue_in_background, but the original calls `leave`, which must not return.
  void move_to_background(const std::function<void()>& leave);
  // Until it is finished.
  void serve_in_background();

 private:
  Status start_recordings(const dcmd::StartUp& start_up);
  Status start_recording(RecordingOptions options);
  Status publish();
  bool finish_or_go_on(std::string_view reason, bool orderly, bool is_last);
  bool wants_reports() const;
  void give_up_standard_output();

  Console& console_;
  Clock& clock_;
  std::unique_ptr<os::ControlServer> control_;
  RecordingManager manager_;
  bool is_attached_ = false;
  bool is_parent_ = false;
  bool finished_ = false;
};

}  // namespace nfr::jfr
