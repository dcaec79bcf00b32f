#include "jfr/service/attachment.hpp"

#include <fmt/format.h>

#include "jfr/process/process_follower.hpp"
#include "jfr/service/source_choice.hpp"
#include "runtime/host/background.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {

namespace {

// The name of an interpreter in the process whose frames can be read; empty if it has none.
std::string interpreter_in(ProcessId process) {
  ModuleCache modules;
  AddressSpace space;
  space.refresh(process, modules);
  for (const MappedModule& mapped : space.observed().modules()) {
    const std::shared_ptr<InterpreterModule> found = InterpreterModule::of(*mapped.module);
    if (found != nullptr && found->interpreter.is_readable()) return found->title();
  }
  return "";
}

// The kernel copies only the native stack.
Result<ChosenSource> open_for_attach(SourceKind kind, const SourceTarget& target, Console& console) {
  const std::string interpreter = kind == SourceKind::kAutomatic ? interpreter_in(target.root) : "";
  Result<ChosenSource> stopping =
      !interpreter.empty() ? open_source(SourceKind::kSuspend, target, console) : Error{};
  if (!stopping) return open_source(kind, target, console);
  stopping->reason = "only this source can copy the frames of " + interpreter;
  console.note(
      fmt::format("it runs {}, so each sample will stop a thread briefly to copy its frames. --source kernel "
                  "stops none, and gives native stacks only.",
                  interpreter));
  return stopping;
}

}  // namespace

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
  Result<ChosenSource> opened = open_for_attach(source, {process, false, interval}, console);
  // Its id may be another's by now.
  if (watch && (*watch)->has_exited()) return refuse("it has just exited");
  if (!opened) return refuse(opened.error().message);
  return Attachment{std::move(*program), std::move(*opened)};
}

}  // namespace nfr::jfr
