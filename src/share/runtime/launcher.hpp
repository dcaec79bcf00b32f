#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/cpu_performance.hpp"
#include "runtime/wait.hpp"

namespace nfr::os {

struct ProgramEnd {
  // One of the two is set.
  std::optional<int> exit_status;
  std::optional<int> signal;
  bool dumped_core = false;
};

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
  // After the end: frees the process.
  virtual ResourceUsage reap() = 0;
};

// How a program is to load the agent and find the recorder.
struct AgentInvitation {
  // Empty when the program must not be asked to load it.
  std::string library;
  std::string address;
};

// The file that running `name` would execute. The error says what is wrong with it.
Result<std::string> find_program(const std::string& name);

// Why the system would not load the agent into this program, where its file tells; else empty.
std::string privileges_bar_agent(const std::string& path);

// The caller gives up its standard input and output, so that the program alone decides when they close.
Result<std::unique_ptr<LaunchedProgram>> launch(const std::string& path,
                                                const std::vector<std::string>& arguments,
                                                const AgentInvitation& agent);

// Ends this process so that its parent sees what it would have seen of the program.
[[noreturn]] void exit_like(const ProgramEnd& end);

}  // namespace nfr::os
