#include "jfr/service/modes/record_request.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "jfr/service/modes/record_summary.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {

Result<FileRecorder> RecordRequest::open() const {
  Result<std::unique_ptr<OutputFile>> file = OutputFile::create(output);
  if (!file) return cannot_write(file.error());
  auto recorder = std::make_unique<FlightRecorder>(**file, debug_directories);
  if (const Status ready = recorder->initialize(); !ready)
    return Error{"cannot record: " + ready.error().message};
  return FileRecorder{std::move(*file), std::move(recorder)};
}

RecordingPlan RecordRequest::plan() const {
  std::error_code ignored;
  return {{{.id = 1,
            .options = {.name = "nfr record", .settings = settings, .duration = duration},
            .destination = std::filesystem::absolute(output, ignored).string(),
            .start = os::monotonic_time()}},
          stack_depth,
          max_chunk_size,
          kForever,
          debug_memory};
}

Nanos RecordRequest::deadline() const {
  return duration == kForever ? kForever : os::monotonic_time() + duration;
}

std::string RecordRequest::length() const {
  return duration == kForever ? "until Ctrl-C" : "for " + exact_duration(duration);
}

Error RecordRequest::cannot_write(const Error& error) const {
  return {fmt::format("cannot write {}: {}", printable(output), error.message)};
}

Status RecordRequest::save(const FlightRecorder& recorder, OutputFile& file, Console& console) const {
  Status saved = recorder.store_error() ? Status(*recorder.store_error()) : file.commit();
  if (saved) return saved;
  for (const std::string& problem : recorder.source_problems()) console.note(problem);
  std::error_code ignored;
  const bool has_part = file.size() > 0 && std::filesystem::exists(file.partial_name(), ignored);
  return cannot_write({saved.error().message +
                       (has_part ? "\nWhat could be written is in " + printable(file.partial_name()) : "")});
}

void RecordRequest::summarize(FlightRecorder& recorder, size_t still_running, Console& console) const {
  for (const std::string& problem : recorder.source_problems()) console.note(problem);
  if (settings.needs_hooks() && !recorder.hook_obstacle().empty())
    console.note(why_no_hooks(recorder.hook_obstacle()));
  for (const std::string& pattern : recorder.events().unmatched_patterns())
    console.note(fmt::format("--set: the program has defined no event '{}'.", pattern));
  // A handful of samples is no profile that anyone would name.
  constexpr uint64_t kMinSamplesForAdvice = 20;
  if (const RecordingTotals totals = recorder.totals();
      totals.samples >= kMinSamplesForAdvice && is_much_unnamed(totals.unnamed, totals.samples))
    console.note(describe_unnamed(totals.unnamed, totals.samples, shell_quote({&output, 1})));
  console.note(summary_line({output, recorder.totals(), settings.sampling_interval(), recorder.source_kind(),
                             still_running, view_worth_seeing(settings)}));
}

}  // namespace nfr::jfr
