#include <fmt/format.h>

#include "jfr/recorder/hook_options.hpp"
#include "jfr/service/attachment.hpp"
#include "jfr/service/modes/record_request.hpp"
#include "runtime/host/background.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

void announce(const RecordRequest& request, FlightRecorder& recorder, ProcessId process, Console& console) {
  const size_t others = recorder.scope().running_count() - 1;
  console.note(fmt::format("recording process {} ({}){} {}, source {}.", process,
                           printable(recorder.processes().find(process)->program.name),
                           others > 0 ? " and " + count_of(others, "descendant") : "", request.length(),
                           name_of(recorder.source_kind())));
}

// True if the process has ended.
bool record_until_end(FlightRecorder& recorder, Nanos deadline, Console& console) {
  run_loop(recorder, {deadline, [&] { return recorder.scope().root_end() || os::termination_requested(); }});
  const std::optional<os::ProgramEnd> end = recorder.scope().root_end();
  const std::string how = end ? recorder.on_root_end(*end) : "";
  recorder.end_chunk(true);
  recorder.detach();
  if (end) console.note(how + ".");
  return end.has_value();
}

}  // namespace

Result<RecordedBy> record_attach(const RecordRequest& request, ProcessId process, Console& console) {
  using enum Delegation::Outcome;
  os::prepare_to_attach();
  if (request.source == SourceKind::kAutomatic || request.source == SourceKind::kAgent) {
    const auto [outcome, error] = record_through_recorder(request, process, console);
    if (outcome == kWritten) return RecordedBy::kItsRecorder;
    if (outcome == kFailed ||
        (outcome == kRefused && (request.source == SourceKind::kAgent || !request.hook_options.empty())))
      return error;
    if (outcome == kRefused) console.note(error.message + "\nnfr attaches beside it.");
  }

  if (!request.hook_options.empty()) return Error{why_no_hooks(usual_hook_obstacle())};
  const Result<FileRecorder> output = request.open();
  if (!output) return output.error();
  FlightRecorder& recorder = *output->recorder;
  Result<Attachment> attachment =
      prepare_attachment(process, request.source, request.settings.sampling_interval(), console);
  if (!attachment) return attachment.error();
  recorder.attach(process, std::move(attachment->program), std::move(attachment->source), true);
  // It could be stopped just when it holds one of the process's threads.
  if (recorder.source_kind() == SourceKind::kSuspend) os::refuse_job_control_stops();
  recorder.begin_chunk(request.plan());
  announce(request, recorder, process, console);

  const bool has_ended = record_until_end(recorder, request.deadline(), console);
  if (const Status saved = request.save(recorder, *output->file, console); !saved) return saved.error();
  request.summarize(recorder, has_ended ? recorder.scope().running_count() : 0, console);
  return RecordedBy::kThisRecorder;
}

}  // namespace nfr::jfr
