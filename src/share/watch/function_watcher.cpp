#include "watch/function_watcher.hpp"

#include "jfr/recorder/recording_control.hpp"
#include "jfr/service/attachment.hpp"
#include "report/view/hot_methods.hpp"
#include "runtime/host/background.hpp"

namespace nfr::watch {
namespace {

constexpr size_t kRecentSteps = 5;

void read_into(report::View& view, const std::string& chunk) {
  static_cast<void>(consumer::read_recording(as_bytes(chunk), consumer::visitor_of(view)));
}

std::string text_of(report::View& view) {
  std::string text;
  static_cast<void>(view.write([&](std::string_view part) {
    text += part;
    return true;
  }));
  return text;
}

}  // namespace

FunctionWatcher::FunctionWatcher(jfr::ScopeRequest scope, const report::ViewOptions& options,
                                 jfr::ChunkStore* copy)
    : scope_(std::move(scope)), options_(options), copy_(copy), totals_(report::make_hot_methods(options)) {}

Status FunctionWatcher::attach(Nanos interval, jfr::Console& console) {
  constexpr jfr::SourceKind kSource = jfr::SourceKind::kAutomatic;
  if (scope_.is_one_tree()) {
    const ProcessId root = scope_.processes[0];
    Result<jfr::Attachment> attachment = jfr::prepare_attachment(root, kSource, interval, console);
    if (!attachment) return attachment.error();
    recorder_.attach(root, std::move(attachment->program), std::move(attachment->source), true);
  } else {
    Result<jfr::OpenedScope> opened = jfr::open_scope(scope_, kSource, interval, console);
    if (!opened) return opened.error();
    recorder_.attach(std::move(*opened));
  }
  if (recorder_.source_kind() != jfr::SourceKind::kProc) return {};
  return Error{"no source that takes samples is allowed here. `nfr doctor` says why."};
}

Result<std::unique_ptr<FunctionWatcher>> FunctionWatcher::start(const jfr::ScopeRequest& scope,
                                                                const report::ViewOptions& options,
                                                                jfr::ChunkStore* copy,
                                                                jfr::Console& console) {
  std::unique_ptr<FunctionWatcher> self(new FunctionWatcher(scope, options, copy));
  jfr::FlightRecorder& recorder = self->recorder_;
  if (const Status ready = recorder.initialize(); !ready) return ready.error();
  jfr::Settings settings;
  settings.leave_application_events_alone();
  if (const Status attached = self->attach(settings.sampling_interval(), console); !attached)
    return attached.error();
  // It could be stopped just when it holds one of the process's threads.
  if (recorder.source_kind() == jfr::SourceKind::kSuspend) os::refuse_job_control_stops();
  const jfr::RecorderConfiguration usual;
  self->plan_ = {
      {{.id = 1, .options = {.name = "nfr top", .settings = settings}, .start = os::monotonic_time()}},
      usual.stack_depth,
      usual.max_chunk_size,
      kForever,
      usual.debug_memory};
  recorder.begin_chunk(self->plan_);
  return self;
}

void FunctionWatcher::step(Nanos duration, bool is_last) {
  const auto must_end = [this] { return scope_.is_gone(recorder_.scope()) || os::termination_requested(); };
  jfr::run_loop(recorder_, {os::monotonic_time() + duration, must_end});
  is_over_ = is_last || must_end();
  recorder_.end_chunk(is_over_);
  is_over_ ? recorder_.detach() : recorder_.begin_chunk(plan_);
}

Status FunctionWatcher::append(const ChunkHeader& header, std::string_view records) {
  if (Status copied = copy_ != nullptr ? copy_->append(header, records) : Status(); !copied) return copied;
  jfr::extend_chunk(open_chunk_, header, records);
  return {};
}

Status FunctionWatcher::close_chunk() {
  read_into(*totals_, open_chunk_);
  recent_chunks_.push_back(std::exchange(open_chunk_, {}));
  if (recent_chunks_.size() > kRecentSteps) recent_chunks_.pop_front();
  return copy_ != nullptr ? copy_->close_chunk() : Status();
}

std::string FunctionWatcher::recent(size_t rows) const {
  report::ViewOptions options = options_;
  options.limit = rows;
  const std::unique_ptr<report::View> view = report::make_hot_methods(options);
  for (const std::string& chunk : recent_chunks_) read_into(*view, chunk);
  return text_of(*view);
}

std::string FunctionWatcher::totals() { return text_of(*totals_); }

}  // namespace nfr::watch
