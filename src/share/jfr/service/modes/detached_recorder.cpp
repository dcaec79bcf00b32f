#include "jfr/service/modes/detached_recorder.hpp"

#include <cstdlib>

#include "jfr/service/attachment.hpp"
#include "jfr/service/recorder_service.hpp"
#include "runtime/host/background.hpp"
#include "runtime/host/control_client.hpp"
#include "runtime/process/access.hpp"

namespace nfr::jfr {
namespace {

constexpr Nanos kStartPatience = kMinute;

using Show = std::function<int(const os::ControlReply&)>;

int fail(Console& console, const std::string& message) {
  console.note(message);
  return EXIT_FAILURE;
}

int start_recording(RecorderService& service, ProcessId process, SourceKind source, const std::string& start,
                    const Show& show, Console& console) {
  Result<Attachment> attachment =
      prepare_attachment(process, source, Settings().sampling_interval(), console);
  if (!attachment) return fail(console, attachment.error().message);
  const Status attached =
      service.attach(process, std::move(attachment->program), std::move(attachment->source));
  if (!attached) return fail(console, attached.error().message);
  if (const Status published = service.open_control(); !published) {
    // Another recorder has been quicker, or only the name for jcmd is taken.
    if (!service.answers_for(process)) {
      const Result<os::ControlReply> reply = os::send_command(process, start, kStartPatience);
      return reply ? show(*reply)
                   : fail(console, "cannot take commands for the process: " + published.error().message);
    }
    console.note("jcmd cannot reach this recorder: " + published.error().message);
  }
  const int status = show(service.execute(start));
  if (service.has_recordings() && !os::shares_socket_names(process)) {
    console.note(
        "the process has a /tmp or process ids of its own, so use nfr cmd on it.\njcmd would find no socket "
        "there, "
        "and may end it with SIGQUIT.");
  }
  return status;
}

}  // namespace

int start_detached_recorder(ProcessId process, SourceKind source, const std::string& start, const Show& show,
                            Console& console) {
  const Result<std::optional<int>> status = os::split_off_recorder();
  if (!status) return fail(console, "cannot start a recorder: " + status.error().message);
  if (*status) return **status;

  auto service = std::make_unique<RecorderService>(console);
  const int started = start_recording(*service, process, source, start, show, console);
  // Whoever sees it fail must find nothing left.
  if (!service->has_recordings()) service.reset();
  os::give_up_standard_output();
  os::give_up_standard_error();
  os::answer_starter(started, "");
  if (service != nullptr) service->serve_in_background();
  return started;
}

}  // namespace nfr::jfr
