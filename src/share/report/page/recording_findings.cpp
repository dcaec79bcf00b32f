#include <fmt/format.h>

#include "analysis/own_code.hpp"
#include "report/name_fitting.hpp"
#include "report/page/findings.hpp"
#include "report/totals.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

using Readings = std::span<const analysis::RecordingInfo::Reading>;

using CrashFrame = analysis::RecordingInfo::Crash::Frame;

bool is_own_frame(const CrashFrame& frame) {
  return !frame.is_hidden && analysis::is_own_code(frame.function, frame.file);
}

std::string describe_crash_frame(const CrashFrame& frame) {
  std::string text = short_name(frame.function.name);
  if (frame.file.empty()) return text;
  text.append(" at ").append(base_name(frame.file));
  return frame.detail.line > 0 ? fmt::format("{}:{}", text, uint32_t{frame.detail.line}) : text;
}

std::vector<Finding::StackLine> crash_stack(std::vector<CrashFrame> frames, bool shows_native) {
  // The innermost frame is where it happened, whoever's it is.
  if (!shows_native &&
      std::ranges::any_of(frames, [](const CrashFrame& frame) { return frame.function.is_interpreted(); }))
    frames.erase(std::remove_if(frames.begin() + 1, frames.end(),
                                [](const CrashFrame& frame) { return frame.is_hidden; }),
                 frames.end());
  std::vector<Finding::StackLine> lines;
  for (size_t at = 0, next = 0; at < frames.size(); at = next) {
    const CrashFrame& frame = frames[at];
    while (next < frames.size() && frames[next].function.name == frame.function.name) next++;
    std::string text = describe_crash_frame(frame);
    if (!frame.function.module.empty() && !frame.function.is_interpreted())
      text += fmt::format("  ({}{})", frame.function.module, frame.detail.is_inlined ? ", inlined" : "");
    if (next > at + 1) text += fmt::format("  {} times", format_count(next - at));
    lines.push_back(
        {text, frame.function.name + (frame.file.empty() ? "" : " in " + frame.file), is_own_frame(frame)});
  }
  return lines;
}

Finding crash_finding(const analysis::RecordingInfo::Crash& crash, const analysis::RecordingInfo& about,
                      bool shows_native) {
  Finding finding{.severity = Finding::Severity::kAlarm, .stack = crash_stack(crash.frames, shows_native)};
  const auto own = std::ranges::find_if(crash.frames, is_own_frame);
  const auto named = own != crash.frames.end() ? own : crash.frames.begin();
  const std::string place = crash.frames.empty() ? "" : " in " + describe_crash_frame(*named);
  finding.title = fmt::format("{} crashed with {}{}", crash.thread.process_name, crash.signal, place);
  finding.evidence = fmt::format("Thread {}, {} into the recording.", crash.thread.label(),
                                 format_duration(consumer::wrapping_subtract(crash.time, about.origin)));
  if (named != crash.frames.begin())
    finding.evidence +=
        fmt::format(" The signal came inside its call of {}.", short_name(std::prev(named)->function.name));
  constexpr uint64_t kFirstPage = 4096;
  if (crash.signal == "SIGSEGV" || crash.signal == "SIGBUS") {
    finding.evidence += fmt::format(" The address at fault is {:#x}{}.", crash.address,
                                    crash.address < kFirstPage ? ", which suggests a null pointer" : "");
  }
  if (about.crash_count > about.crashes.size())
    finding.evidence +=
        fmt::format(" It is one of {} crashes; `nfr print --events Crash` shows all.", about.crash_count);
  return finding;
}

std::optional<Finding> throttling_finding(const analysis::RecordingInfo& about) {
  constexpr double kNotable = 0.05;
  if (about.throttling.size() < 2) return std::nullopt;
  const analysis::RecordingInfo::Throttling& first = about.throttling.front();
  const analysis::RecordingInfo::Throttling& last = about.throttling.back();
  const auto periods = static_cast<double>(last.periods - first.periods);
  const auto throttled = static_cast<double>(last.throttled_periods - first.throttled_periods);
  if (throttled < 2 || throttled > periods || throttled < kNotable * periods) return std::nullopt;
  const std::string limit = about.cpu_limit > 0 ? fmt::format(" of {:.3g} processors", about.cpu_limit) : "";
  return Finding{
      Finding::Severity::kWarning,
      fmt::format("The container was throttled in {} of its periods", format_share(throttled, periods)),
      fmt::format("It used up its quota{} in {:.0f} of {:.0f} periods, and its threads were held back for "
                  "{}. That time is in no CPU sample.",
                  limit, throttled, periods, format_duration(last.throttled - first.throttled))};
}

double mean_of(Readings readings) {
  double sum = 0;
  for (const analysis::RecordingInfo::Reading& reading : readings) sum += reading.value;
  return sum / static_cast<double>(readings.size());
}

std::optional<Finding> busy_machine_finding(const analysis::RecordingInfo& about) {
  if (about.machine_load.size() < 3) return std::nullopt;
  const double machine = mean_of(about.machine_load);
  const double program = std::min(mean_of(about.program_load), machine);
  if (machine < 0.9) return std::nullopt;
  return Finding{Finding::Severity::kWarning, "The machine had no CPU to spare",
                 fmt::format("Its processors were {:.0f}% busy: {:.0f}% with this program and {:.0f}% with "
                             "others. Threads may have waited for their turn.",
                             100 * machine, 100 * program, 100 * (machine - program))};
}

// By the lowest reading of each quarter, so that neither a start nor a passing peak counts.
std::optional<Finding> memory_finding(const analysis::RecordingInfo& about, bool has_heap) {
  constexpr size_t kParts = 4;
  const Readings all = about.resident;
  if (all.size() < kParts) return std::nullopt;
  std::array<analysis::RecordingInfo::Reading, kParts> lows;
  for (size_t part = 0; part < kParts; part++) {
    const size_t first = part * all.size() / kParts;
    lows[part] = *std::ranges::min_element(all.subspan(first, (part + 1) * all.size() / kParts - first), {},
                                           &analysis::RecordingInfo::Reading::value);
  }
  const double growth = lows[3].value - lows[1].value;
  const double middle = lows[2].value - lows[1].value;
  const Nanos span = consumer::wrapping_subtract(lows[3].time, lows[1].time);
  if (growth < 4.0 * kMegabyte || growth < 0.1 * lows[1].value || middle < 0.1 * growth ||
      middle > 0.9 * growth || span <= 0)
    return std::nullopt;
  const auto size = [](double bytes) {
    return format_size(static_cast<uint64_t>(consumer::to_integer(bytes)));
  };
  std::string evidence = fmt::format(
      "The resident memory of all recorded processes rose from {} to {} in {}, after the first quarter of "
      "the recording, and did not fall "
      "back.",
      size(lows[1].value), size(lows[3].value), format_duration(span));
  if (about.memory_limit > 0)
    evidence += fmt::format(" The container's limit is {}.", size(static_cast<double>(about.memory_limit)));
  if (about.is_own && !has_heap) evidence += " `nfr record --alloc` finds the functions that allocate it.";
  return Finding{Finding::Severity::kWarning, "Memory kept growing, by " + size(growth), evidence};
}

}  // namespace

std::vector<Finding> find_in_recording_info(const analysis::RecordingInfo& about, bool shows_native,
                                            bool has_heap) {
  std::vector<Finding> findings;
  for (const analysis::RecordingInfo::Crash& crash : about.crashes)
    findings.push_back(crash_finding(crash, about, shows_native));
  if (findings.empty() && about.was_killed)
    findings.push_back({Finding::Severity::kAlarm, about.shutdown_reason,
                        "The signal left no stack. The end of the timeline shows what ran last."});
  for (const std::optional<Finding>& finding :
       {throttling_finding(about), memory_finding(about, has_heap), busy_machine_finding(about)}) {
    if (finding) findings.push_back(*finding);
  }
  return findings;
}

}  // namespace nfr::report
