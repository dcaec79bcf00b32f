// Chrome's trace events, which Perfetto reads. A slice is a function that was on the stack in a run of
// samples.

#include <fmt/format.h>

#include "analysis/cell.hpp"
#include "analysis/saturating.hpp"
#include "analysis/spans.hpp"
#include "report/cell_json.hpp"
#include "report/export/exporter.hpp"
#include "report/json.hpp"
#include "report/totals.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

class TraceExporter final : public TimelineExporter {
 public:
  explicit TraceExporter(const analysis::ProfileRequest& request)
      : TimelineExporter(request, analysis::CallProfile::Size::kBounded),
        span_reader_({.filter = request.filter, .with_instants = true, .describe = fields_as_json},
                     [this](analysis::Span& span) { spans_.push_back(std::move(span)); }) {}

  Result<consumer::Merge> read(const consumer::Chunk& chunk) override {
    return consumer::both([this](const consumer::Chunk& same) { return TimelineExporter::read(same); },
                          consumer::visitor_of(span_reader_))(chunk);
  }

  void write(const TextSink& sink) override {
    json_.open('{').member("displayTimeUnit", "ms").key("traceEvents").open('[');
    const std::vector<Samples> threads = calls().samples_by_thread();
    choose_step(threads);
    for (const std::string& omission : omissions_)
      open_event("i", omission, {.process_id = recording_info().process_id}, 0).member("s", "g").close('}');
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

  std::vector<std::string> omissions() const override { return omissions_; }

 private:
  using Samples = std::span<const analysis::CallProfile::Sample>;

  // Perfetto runs out of memory in a browser some way above this.
  static constexpr size_t kMaxSliceBytes = 200 * kMegabyte;
  // Of its two events, without its function's name and module.
  static constexpr size_t kBytesOfSlice = 130;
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

  Nanos interval() const {
    return std::min(profile().interval > 0 ? profile().interval : kUsualInterval, kHour);
  }

  // Calls `begin(function, time)` and `end(time)` for each slice of a thread, for as long as `goes_on()`.
  // Samples that together stand for less than `step_` are shown as the last of them.
  template <typename Begin, typename End, typename GoesOn>
  bool for_each_slice(Samples samples, Begin begin, End end, GoesOn goes_on) {
    // Root first.
    std::vector<analysis::FunctionId> open;
    std::vector<analysis::FunctionId> frames;
    Nanos covered = 0;
    Nanos length = 0;
    const auto close_down_to = [&](size_t depth) {
      for (; open.size() > depth; open.pop_back()) end(covered);
    };
    for (const analysis::CallProfile::Sample& sample : samples) {
      const Nanos until = since_origin(analysis::saturating_add(sample.time, sample.duration));
      if (until <= covered) continue;
      length = analysis::saturating_add(length, sample.duration > 0 ? sample.duration : interval());
      if (length < step_ && &sample != &samples.back()) continue;
      // A timer is never exact, so a small gap does not end a run.
      if (const Nanos start = until - std::exchange(length, 0);
          start > covered + std::max(interval(), step_) / 2) {
        close_down_to(0);
        covered = start;
      }
      calls().calls.frames_of(sample.stack, frames);
      const auto differing = std::mismatch(open.begin(), open.end(), frames.rbegin(), frames.rend());
      close_down_to(static_cast<size_t>(differing.first - open.begin()));
      for (auto frame = differing.second; frame != frames.rend(); ++frame) {
        begin(profile().functions[*frame], covered);
        open.push_back(*frame);
      }
      covered = until;
      if (!goes_on()) return false;
    }
    close_down_to(0);
    return true;
  }

  bool is_small_enough(std::span<const Samples> threads) {
    size_t bytes = 0;
    const auto count = [&](const analysis::Function& function, Nanos) {
      bytes += kBytesOfSlice + function.name.size() + function.module.size();
    };
    return std::ranges::all_of(threads, [&](Samples samples) {
      return for_each_slice(
          samples, count, [](Nanos) {}, [&] { return bytes < kMaxSliceBytes; });
    });
  }

  void choose_step(std::span<const Samples> threads) {
    while (step_ < kHour && !is_small_enough(threads)) step_ = 2 * std::max(step_, interval());
    if (step_ > 0) {
      omissions_.push_back(
          fmt::format("to stay small enough for Perfetto, the trace has one stack for each {} of a thread's "
                      "time. A filter such "
                      "as --begin and --end brings the detail back.",
                      format_duration(step_)));
    }
    if (const uint64_t folded = calls().folded_samples()) {
      omissions_.push_back(
          fmt::format("{} of the trace's samples have [rare calls] in place of their inner callers. A filter "
                      "brings them back.",
                      format_share(static_cast<double>(folded), static_cast<double>(profile().samples))));
    }
  }

  bool write_slices(const analysis::ThreadIdentity& thread, Samples samples, const TextSink& sink) {
    return for_each_slice(
        samples,
        [&](const analysis::Function& function, Nanos time) {
          open_event("B", function.name, thread, time).member("cat", function.module).close('}');
        },
        [&](Nanos time) { open_event("E", "", thread, time).close('}'); },
        [&] { return drain(text_, sink); });
  }

  Nanos step_ = 0;
  std::vector<std::string> omissions_;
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
