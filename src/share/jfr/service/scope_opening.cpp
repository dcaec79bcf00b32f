#include "jfr/service/scope_opening.hpp"

#include <fmt/format.h>

#include "jfr/process/process_follower.hpp"
#include "jfr/recorder/counter_options.hpp"
#include "jfr/service/source_choice.hpp"
#include "jfr/sources/processor_source.hpp"
#include "jfr/sources/trees_source.hpp"
#include "runtime/host/background.hpp"

namespace nfr::jfr {
namespace {

Result<OpenedScope> open_whole(const ScopeRequest& request, SourceKind kind, Nanos interval,
                               Console& console) {
  if (kind != SourceKind::kAutomatic && kind != SourceKind::kKernel)
    return Error{fmt::format("only the kernel source samples by processor, not {}", name_of(kind))};
  const Result<std::shared_ptr<os::ProcessSet>> whole = request.open_whole();
  Result<std::unique_ptr<SampleSource>> source =
      whole ? make_processor_source(*whole, interval) : whole.error();
  if (!source) return source.error();
  std::string reason = "it samples by processor, and so misses no process";
  if (const std::string lack = (*whole)->lack_of_rights(); !lack.empty()) {
    console.note(lack + '.');
    reason += "; " + lack;
  }
  return OpenedScope{request.title(), *whole, {std::move(*source), std::move(reason)}};
}

Result<OpenedScope> open_trees(const ScopeRequest& request, SourceKind kind, Nanos interval,
                               Console& console) {
  if (kind == SourceKind::kAgent) return Error{"the agent source serves one process and its descendants"};
  Result<ChosenSource> opened = open_source(kind, {SourceTarget::kMany, false, interval}, console);
  if (!opened) return opened.error();
  for (const ProcessId id : request.processes) {
    const auto refuse = [&](const Error& error) {
      return Error{.message = fmt::format("process {}: {}", id, error.message), .remedy = error.remedy};
    };
    if (id == os::own_process_id()) return refuse({"that is this very run of nfr"});
    if (const Result<ProgramStart> program = describe_program(id); !program) return refuse(program.error());
    if (const os::Access access = access_to_source(opened->source->kind(), id); !access.is_usable())
      return refuse({.message = access.cause, .remedy = access.remedy});
  }
  opened->source = make_trees_source(request, std::move(opened->source));
  return OpenedScope{request.title(), nullptr, std::move(*opened)};
}

}  // namespace

Result<OpenedScope> open_scope(const ScopeRequest& request, SourceKind source, Nanos interval,
                               Console& console) {
  Result<OpenedScope> opened =
      (request.is_whole() ? open_whole : open_trees)(request, source, interval, console);
  if (opened) return opened;
  return Error{fmt::format("cannot sample {}: {}", request.title(), opened.error().with_remedy())};
}

Status check_for_whole_scope(const Settings& settings) {
  if (has_counters(settings))
    return Error{"counters cannot be recorded with --all or --cgroup. -p and --name can"};
  if (settings.wall_period() == 0) return {};
  return Error{
      "waits cannot be recorded with --all or --cgroup, which see a thread only while it runs. -p and --name "
      "can"};
}

void restrict_to_whole_scope(Settings& settings) {
  for (const char* event : {"jdk.ThreadStart", "jdk.ThreadEnd", "jdk.ThreadCPULoad", "nfr.WallClockSample"})
    static_cast<void>(settings.set(event, "enabled", "false"));
  // They belong to the programs' own recorders.
  settings.leave_application_events_alone();
}

}  // namespace nfr::jfr
