#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime/host/control_channel.hpp"
#include "runtime/host/wait.hpp"
#include "runtime/ids.hpp"
#include "utilities/result.hpp"

namespace nfr::os {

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

}  // namespace nfr::os
