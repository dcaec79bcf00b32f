#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/host/wait.hpp"
#include "runtime/machine/cpu_performance.hpp"
#include "runtime/program_end.hpp"

namespace nfr::os {

// A program that runs as it would without its parent: it has the parent's streams, terminal and signal
// state, and receives the signals that are sent to the parent.
class LaunchedProgram {
 public:
  virtual ~LaunchedProgram() = default;
  virtual ProcessId id() const = 0;
  // Ready when attend() has work.
  virtual WaitHandle handle() const = 0;
  // Passes signals on. Once the program has ended it says how; the counters of the process stay readable.
  virtual std::optional<ProgramEnd> attend() = 0;
  // Does nothing but attend() until then.
  ProgramEnd await_end() {
    for (;;) {
      if (const std::optional<ProgramEnd> end = attend()) return *end;
      WaitSet waits;
      waits.add(handle());
      waits.wait();
    }
  }
  // After the end: frees the process.
  virtual ResourceUsage reap() = 0;
};

// How a program is to load the agent and find the recorder.
struct AgentInvitation {
  // Empty when the program must not be asked to load it.
  std::string library;
  std::string address;
  bool has_hooks = false;
};

// The caller gives up its standard input and the other descriptors that it inherited, but for its output
// and error streams. `before_start` runs when the process exists and the program does not yet.
// If it fails the program never runs, and its error is the result.
Result<std::unique_ptr<LaunchedProgram>> launch(
    const std::string& path, const std::vector<std::string>& arguments, const AgentInvitation& agent,
    const std::function<Status(ProcessId)>& before_start = nullptr);

// Ends this process so that its parent sees what it would have seen of the program.
[[noreturn]] void exit_like(const ProgramEnd& end);

}  // namespace nfr::os
