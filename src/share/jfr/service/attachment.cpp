#include "jfr/service/attachment.hpp"

#include <fmt/core.h>

#include "jfr/process/process_follower.hpp"
#include "jfr/service/source_choice.hpp"
#include "runtime/host/background.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {

Result<Attachment> prepare_attachment(ProcessId process, SourceKind source, Nanos interval,
                                      Console& console) {
  const auto refuse = [&](const std::string& cause) {
    return Error{fmt::format("cannot sample process {}: {}", process, cause)};
  };
  if (process == os::own_process_id()) return refuse("that is this very run of nfr");
  const auto watch = os::watch_exit(process);
  Result<ProgramStart> program = describe_program(process);
  if (!program) return refuse(program.error().message);
  if (source == SourceKind::kAgent) {
    return refuse(
        "it has no agent that takes commands, and nfr injects no code.\nLeave out --source, or start it with "
        "`nfr -XX:StartFlightRecording PROGRAM`.");
  }
  program->environment = os::initial_environment(process).value_or({});
  Result<ChosenSource> opened = open_source(source, {process, false, interval}, console);
  // Its id may be another's by now.
  if (watch && (*watch)->has_exited()) return refuse("it has just exited");
  if (!opened) return refuse(opened.error().message);
  return Attachment{std::move(*program), std::move(*opened)};
}

}  // namespace nfr::jfr
