#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/with_jfr/record_request.hpp"
#include "cli/with_jfr/terminal.hpp"
#include "jfr/service/attachment.hpp"
#include "runtime/host/background.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::cli {
namespace {

void announce(const RecordRequest& request, jfr::FlightRecorder& recorder, ProcessId process) {
  const size_t others = recorder.processes_running() - 1;
  note(fmt::format("recording process {} ({}){} {}, source {}.", process,
                   printable(recorder.tree().find(process)->program.name),
                   others > 0 ? " and " + count_of(others, "descendant") : "",
                   request.duration == kForever ? "until Ctrl-C" : "for " + exact_duration(request.duration),
                   recorder.source_name()));
}

// True if the process has ended.
bool record_until_end(jfr::FlightRecorder& recorder, Nanos deadline) {
  jfr::run_loop(recorder,
                {deadline, [&] { return recorder.tree().root_end() || os::termination_requested(); }});
  const std::optional<os::ProgramEnd> end = recorder.tree().root_end();
  const std::string how = end ? recorder.on_root_end(*end) : "";
  recorder.end_chunk(true);
  recorder.detach();
  if (end) note(how + ".");
  return end.has_value();
}

}  // namespace

int record_attach(const RecordRequest& request, ProcessId process) {
  os::prepare_to_attach();
  if (request.source == "auto" || request.source == "agent") {
    if (const std::optional<Result<int>> status = record_through_recorder(request, process)) {
      if (*status) return **status;
      if (request.source == "agent") return fail(status->error().message);
      note(status->error().message + "\nnfr attaches beside it.");
    }
  }

  auto output = jfr::OutputFile::create(request.output);
  if (!output) return request.cannot_write(output.error());
  jfr::FlightRecorder recorder(**output, request.debug_directories);
  if (const Status ready = recorder.initialize(); !ready)
    return fail("cannot record: " + ready.error().message);
  Terminal terminal;
  Result<jfr::Attachment> attachment =
      jfr::prepare_attachment(process, request.source, request.settings.sampling_interval(), terminal);
  if (!attachment) return fail(attachment.error().message);
  recorder.attach(process, std::move(attachment->program), std::move(attachment->source), true);
  // It could be stopped just when it holds one of the process's threads.
  if (recorder.source_name() == "suspend") os::refuse_job_control_stops();
  recorder.begin_chunk(request.plan());
  announce(request, recorder, process);

  const bool has_ended = record_until_end(recorder, request.deadline());
  if (!request.save(recorder, **output)) return kFailed;
  request.summarize(recorder, has_ended ? recorder.processes_running() : 0);
  return kDone;
}

}  // namespace nfr::cli
