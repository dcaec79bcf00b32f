#include <fmt/format.h>

#include "jfr/service/modes/record_request.hpp"
#include "runtime/host/background.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {

Status record_many(const RecordRequest& request, const ScopeRequest& scope, Console& console) {
  os::prepare_to_attach();
  if (!request.hook_options.empty()) return Error{why_no_hooks(usual_hook_obstacle())};
  const Result<FileRecorder> output = request.open();
  if (!output) return output.error();
  FlightRecorder& recorder = *output->recorder;
  Result<OpenedScope> opened =
      open_scope(scope, request.source, request.settings.sampling_interval(), console);
  if (!opened) return opened.error();
  recorder.attach(std::move(*opened));
  // It could be stopped just when it holds a thread.
  if (recorder.source_kind() == SourceKind::kSuspend) os::refuse_job_control_stops();
  recorder.begin_chunk(request.plan());

  const std::shared_ptr<os::ProcessSet> whole = recorder.scope().whole();
  console.note(fmt::format(
      "recording {} ({} so far) {}, source {}.", scope.title(),
      count_of(whole != nullptr ? whole->members().size() : recorder.scope().running_count(), "process"),
      request.length(), name_of(recorder.source_kind())));
  const auto is_gone = [&] { return scope.is_gone(recorder.scope()); };
  run_loop(recorder, {request.deadline(), [&] { return os::termination_requested() || is_gone(); }});
  if (is_gone())
    console.note(whole != nullptr ? "the cgroup has been removed." : "the processes have ended.");
  if (!scope.names.empty() && recorder.processes().count_added() == 0)
    console.note("no process had such a name. `nfr top` shows the names.");
  recorder.end_chunk(true);
  recorder.detach();
  if (Status saved = request.save(recorder, *output->file, console); !saved) return saved;
  request.summarize(recorder, 0, console);
  return {};
}

}  // namespace nfr::jfr
