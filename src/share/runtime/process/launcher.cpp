// All that standard C++ can do: run a command line and wait for it.

#include "runtime/process/launcher.hpp"

#include <cstdlib>
#include <future>

#include "utilities/text.hpp"

namespace nfr::os {
namespace {

class ShellCommand : public LaunchedProgram {
 public:
  explicit ShellCommand(const std::string& line)
      : status_(std::async(std::launch::async, [line] { return std::system(line.c_str()); }).share()) {}

  // Not known, and no process has it.
  ProcessId id() const override { return 0; }
  WaitHandle handle() const override { return kNoHandle; }
  ResourceUsage reap() override { return {}; }

  std::optional<ProgramEnd> attend() override {
    if (status_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return std::nullopt;
    // Systems that descend from Unix put the exit status into the second byte.
    const int status = status_.get();
    return ProgramEnd{status > 0xff ? status >> 8 & 0xff : status};
  }

 private:
  std::shared_future<int> status_;
};

}  // namespace

Result<std::unique_ptr<LaunchedProgram>> launch(const std::string&, const std::vector<std::string>& arguments,
                                                const AgentInvitation&,
                                                const std::function<Status(ProcessId)>& before_start) {
  if (Status ready = before_start ? before_start(0) : Status(); !ready) return ready.error();
  return std::make_unique<ShellCommand>(shell_quote(arguments));
}

void exit_like(const ProgramEnd& end) { std::exit(end.exit_status.value_or(EXIT_FAILURE)); }

}  // namespace nfr::os
