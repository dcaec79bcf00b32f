#pragma once

#include "jfr/dcmd/options.hpp"
#include "jfr/periodic/recording_manager.hpp"
#include "runtime/agent_listener.hpp"
#include "runtime/control_channel.hpp"
#include "runtime/launcher.hpp"

namespace nfr::cli {

std::string working_directory();

// A recorder that takes JFR.* commands and stays for as long as any process of its tree does.
// Destroying it undoes all that its start has done.
class RecorderService {
 public:
  RecorderService();

  // The first step of a start. Gives the address for the agents.
  Result<std::string> listen(const dcmd::StartUp& start_up);
  // The second, before the program runs. A parent answers under its own id too, which is all that its user
  // knows.
  Status start(ProcessId root, jfr::ProgramStart program, const dcmd::StartUp& start_up, bool is_parent);

  void add_waits(os::WaitSet& waits) const;
  void step(const os::WaitSet& waits);

  // Writes what is due at an exit; false if that failed. If processes remain, the oldest becomes the root.
  bool on_root_end(const os::ProgramEnd& end, const std::function<ResourceUsage()>& reap = nullptr);
  bool is_finished() const { return finished_; }
  // Until it is finished.
  void serve_in_background();

 private:
  Status publish();
  os::ControlReply execute(const std::string& line);
  bool finish_or_go_on(std::string_view reason, bool orderly, bool is_last);
  bool wants_reports() const;

  std::unique_ptr<os::ControlServer> control_;
  jfr::RecordingManager manager_;
  std::unique_ptr<os::AgentListener> listener_;
  bool is_parent_ = false;
  bool finished_ = false;
};

}  // namespace nfr::cli
