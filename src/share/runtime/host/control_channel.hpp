#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/host/wait.hpp"
#include "runtime/ids.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

struct ControlReply {
  enum class Outcome { done, failed, wrong_usage, unknown_command };

  Outcome outcome = Outcome::done;
  std::string text;
};

// Takes commands for recorded processes, from nfr and from the JDK's jcmd. It admits only the recorder's own
// user and the administrator, so a command never gets rights that its sender lacks.
class ControlServer {
 public:
  virtual ~ControlServer() = default;

  // Answers for exactly these processes from now on. It leaves a name that someone else answers under, such
  // as a real JVM, and restores one that was deleted. Fails if the first process cannot be reached.
  virtual Status publish(const std::vector<ProcessId>& processes) = 0;

  // Whether nfr's own commands for the process come here.
  virtual bool answers_for(ProcessId process) const = 0;

  virtual void add_waits(WaitSet& waits) const = 0;
  // Never waits for a client.
  virtual void serve(const WaitSet& waits,
                     const std::function<ControlReply(const std::string&)>& execute) = 0;
};

Result<std::unique_ptr<ControlServer>> make_control_server();

// Whose names a recorder is looked for under. A process in a container, or with a private /tmp, has others.
enum class Side { caller, process };

// The client's side. It sends no signal, so it cannot harm a process that has no recorder.
Result<ControlReply> send_command(ProcessId process, const std::string& command, Nanos patience,
                                  Side side = Side::caller);
// Whether a recorder, of any user, may be answering for it.
bool has_recorder(ProcessId process, Side side = Side::caller);
// The processes that may have a recorder which this user can reach.
std::vector<ProcessId> published_processes();

}  // namespace nfr::os
