// Chrome's trace events, which Perfetto reads. A slice is a function that was on the stack in a run of
// samples.

#include <fmt/core.h>

#include "analysis/cell.hpp"
#include "analysis/saturating.hpp"
#include "analysis/spans.hpp"
#include "report/cell_json.hpp"
#include "report/export/exporter.hpp"
#include "report/json.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

class TraceExporter final : public TimelineExporter {
 public:
  explicit TraceExporter(const analysis::ProfileRequest& request)
      : TimelineExporter(request),
        span_reader_({.filter = request.filter, .with_instants = true, .describe = fields_as_json},
                     [this](analysis::Span& span) { spans_.push_back(std::move(span)); }) {}

  Result<consumer::Merge> read(const consumer::Chunk& chunk) override {
    return consumer::both([this](const consumer::Chunk& same) { return TimelineExporter::read(same); },
                          consumer::visitor_of(span_reader_))(chunk);
  }

  void write(const TextSink& sink) override {
    json_.open('{').member("displayTimeUnit", "ms").key("traceEvents").open('[');
    const std::vector<std::span<const analysis::CallProfile::Sample>> threads = calls().samples_by_thread();
    for (size_t index = 0; index < threads.size(); index++) {
      analysis::ThreadIdentity thread = calls().threads[index];
      // Threads without an id need a track each.
      if (thread.id == 0) thread.id = INT32_MAX - static_cast<int64_t>(index);
      write_name("process_name", thread, thread.title_or_name());
      write_name("thread_name", thread, thread.name);
      if (!write_slices(thread, threads[index], sink)) return;
    }
    if (!write_spans(sink)) return;
    const analysis::RecordingInfo& about = recording_info();
    write_counter("CPU", "processors", about.program_load, static_cast<double>(about.processors));
    write_counter("Resident memory", "MB", about.resident, 1.0 / kMegabyte);
    for (const analysis::RecordingInfo::Crash& crash : about.crashes)
      open_event("i", "Crash: " + crash.signal, crash.thread, since_origin(crash.time))
          .member("s", "p")
          .close('}');
    json_.close(']').close('}');
    sink(text_ += '\n');
  }

 private:
  // What the JDK's default settings give.
  static constexpr Nanos kUsualInterval = 20 * kMillisecond;

  static std::string fields_as_json(const consumer::Datum& event) {
    std::string text;
    Json json(text);
    json.open('{');
    for (const consumer::Field& field : analysis::own_fields(*event.type()))
      json.key(field.name).raw(json_of(analysis::Cell::of(event[field.name])));
    json.close('}');
    return text;
  }

  // As asynchronous events, which have tracks of their own: they would not nest with the slices of samples.
  bool write_spans(const TextSink& sink) {
    for (const analysis::ThreadIdentity& thread : span_reader_.threads()) {
      write_name("process_name", thread, thread.title_or_name());
      write_name("thread_name", thread, thread.name);
    }
    size_t id = 0;
    for (const analysis::Span& span : spans_) {
      const std::string& name = span_reader_.types()[span.type].name;
      const analysis::ThreadIdentity& thread = span_reader_.threads()[span.thread];
      open_event(span.is_instant ? "i" : "b", name, thread, since_origin(span.start))
          .member("cat", "event")
          .member("id", ++id);
      json_.key("args").raw(span.text).close('}');
      if (!span.is_instant)
        open_event("e", name, thread, since_origin(span.end()))
            .member("cat", "event")
            .member("id", id)
            .close('}');
      if (!drain(text_, sink)) return false;
    }
    return true;
  }

  Nanos since_origin(Nanos time) const {
    return std::clamp<Nanos>(consumer::wrapping_subtract(time, recording_info().start), 0, INT64_MAX / 2);
  }

  Json& open_event(std::string_view phase, std::string_view name, const analysis::ThreadIdentity& thread,
                   Nanos time) {
    json_.open('{').member("ph", phase).member("pid", thread.process_id).member("tid", thread.id);
    if (!name.empty()) json_.member("name", name);
    return json_.key("ts").raw(fmt::format("{}.{:03}", time / 1000, time % 1000));
  }

  void write_name(std::string_view kind, const analysis::ThreadIdentity& thread, const std::string& name) {
    open_event("M", kind, thread, 0).key("args").open('{').member("name", name).close('}').close('}');
  }

  void write_counter(std::string_view name, std::string_view unit,
                     std::span<const analysis::RecordingInfo::Reading> readings, double scale) {
    for (const analysis::RecordingInfo::Reading& reading : readings) {
      open_event("C", name, {.process_id = recording_info().process_id}, since_origin(reading.time));
      json_.key("args").open('{').member(unit, reading.value * scale).close('}').close('}');
    }
  }

  bool write_slices(const analysis::ThreadIdentity& thread,
                    std::span<const analysis::CallProfile::Sample> samples, const TextSink& sink) {
    const Nanos interval = std::min(profile().interval > 0 ? profile().interval : kUsualInterval, kHour);
    // Root first.
    std::vector<analysis::FunctionId> open;
    std::vector<analysis::FunctionId> frames;
    Nanos covered = 0;
    const auto close_down_to = [&](size_t depth) {
      for (; open.size() > depth; open.pop_back()) open_event("E", "", thread, covered).close('}');
    };
    for (const analysis::CallProfile::Sample& sample : samples) {
      const Nanos end = since_origin(analysis::saturating_add(sample.time, sample.duration));
      if (end <= covered) continue;
      const Nanos start = end - (sample.duration > 0 ? sample.duration : interval);
      // A timer is never exact, so a small gap does not end a run.
      if (start > covered + interval / 2) {
        close_down_to(0);
        covered = start;
      }
      calls().calls.frames_of(sample.stack, frames);
      const auto differing = std::mismatch(open.begin(), open.end(), frames.rbegin(), frames.rend());
      close_down_to(static_cast<size_t>(differing.first - open.begin()));
      for (auto frame = differing.second; frame != frames.rend(); ++frame) {
        const analysis::Function& function = profile().functions[*frame];
        open_event("B", function.name, thread, covered).member("cat", function.module).close('}');
        open.push_back(*frame);
      }
      covered = end;
      if (!drain(text_, sink)) return false;
    }
    close_down_to(0);
    return true;
  }

  std::vector<analysis::Span> spans_;
  analysis::SpanReader span_reader_;
  std::string text_;
  Json json_{text_};
};

}  // namespace

std::unique_ptr<Exporter> make_trace_exporter(const analysis::ProfileRequest& request) {
  return std::make_unique<TraceExporter>(request);
}

}  // namespace nfr::report
