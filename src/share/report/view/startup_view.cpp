#include "report/view/startup_view.hpp"

#include <fmt/format.h>

#include "report/coverage_text.hpp"
#include "report/totals.hpp"
#include "report/view/function_rows.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

constexpr size_t kCausesShown = 10;

std::string cpu_text(double seconds) { return format_duration(consumer::to_integer(seconds * kSecond)); }

std::string busiest_threads(const analysis::Startup::Second& second) {
  std::vector<std::pair<double, std::string>> ranked;
  for (const auto& [name, cpu] : second.threads) ranked.emplace_back(cpu, name);
  std::sort(ranked.begin(), ranked.end(), std::greater<>());
  std::string text;
  for (const auto& [cpu, name] : std::span(ranked).first(std::min<size_t>(ranked.size(), 3))) {
    if (cpu >= 0.005) text += fmt::format("{}{} {:.0f}%", text.empty() ? "" : ", ", name, 100 * cpu);
  }
  return text;
}

std::string causes_table(const analysis::Startup& startup, std::span<const analysis::Startup::Cause> causes,
                         bool is_time, std::string_view heading, const ViewOptions& options) {
  if (causes.empty()) return "";
  const auto amount = [&](double value) {
    return is_time ? cpu_text(value) : format_count(static_cast<uint64_t>(value));
  };
  std::vector<FunctionRow> rows;
  for (const analysis::Startup::Cause& cause : causes.first(options.rows_of(causes.size(), kCausesShown)))
    rows.push_back({{amount(cause.before), startup.settled_at ? amount(cause.after) : ""}, cause.what});
  return '\n' +
         format_function_rows({startup.settled_at ? "Before" : "CPU", startup.settled_at ? "After" : ""},
                              rows, options.width, heading) +
         more_rows(rows.size(), causes.size(), "row");
}

void write_causes(std::string_view key, std::span<const analysis::Startup::Cause> causes, double scale,
                  Json& json) {
  json.key(key).open('[');
  for (const analysis::Startup::Cause& cause : causes) {
    json.open('{').member("name", cause.what.name).member("module", cause.what.module);
    json.member("before", consumer::to_integer(cause.before * scale))
        .member("after", consumer::to_integer(cause.after * scale))
        .close('}');
  }
  json.close(']');
}

std::string startup_json(const analysis::Startup& startup, const analysis::Coverage& coverage) {
  std::string text;
  Json json(text);
  json.open('{')
      .member("view", kStartupView)
      .member("title", "Start-up")
      .member("holds_start", startup.holds_start);
  write_coverage(coverage, json);
  json.key("settled_at_second");
  (startup.settled_at ? json.value(*startup.settled_at) : json.raw("null")).key("rows").open('[');
  for (size_t at = 0; at < startup.seconds.size(); at++) {
    const analysis::Startup::Second& second = startup.seconds[at];
    json.open('{')
        .member("second", at)
        .member("cpu", second.load.cpu)
        .member("minor_faults", second.minor_faults);
    json.member("major_faults", second.load.major_faults)
        .member("libraries", second.libraries)
        .key("threads")
        .open('{');
    for (const auto& [name, cpu] : second.threads) json.member(name, cpu);
    json.close('}').close('}');
  }
  json.close(']').member("function_unit", startup.has_time ? "nanoseconds" : "samples");
  write_causes("early_threads", startup.threads, kSecond, json);
  write_causes("early_functions", startup.functions, startup.has_time ? kSecond : 1, json);
  json.close('}');
  return text + '\n';
}

class StartupView final : public View {
 public:
  explicit StartupView(const ViewOptions& options)
      : options_(options),
        calls_({analysis::Measure::kCpu,
                {.processes = options.filter.processes,
                 .places = options.filter.places,
                 .shows_native = options.filter.shows_native},
                analysis::Detail::kSamples}) {}

  // Later chunks would only take memory.
  Result<consumer::Merge> read(const consumer::Chunk& chunk) override {
    if (consumer::wrapping_subtract(chunk.header().start_since_epoch, chunk.outline().recording_start) >=
        analysis::RecordingInfo::kMaxStartup)
      return consumer::Merge([] { return Status(); });
    return consumer::both(consumer::visitor_of(calls_), consumer::visitor_of(about_))(chunk);
  }

  Status write(const TextSink& sink) override {
    const analysis::Startup startup(calls_, about_);
    const std::string losses =
        has_notable_losses(calls_.profile) && startup.has_time ? '\n' + describe_losses(calls_.profile) : "";
    const analysis::Filter& filter = options_.filter;
    const std::string ignored =
        filter.begin || filter.end || filter.picks_threads() || filter.picks_stacks()
            ? "Settling is judged by all that the process did, so only --process applies.\n\n"
            : "";
    sink(options_.json ? startup_json(startup, calls_.profile.coverage)
                       : "Start-up: " + summarize_startup(startup) + "\nCovers " +
                             describe_coverage(calls_.profile.coverage) + "\n\n" + ignored +
                             startup_tables(startup, options_) + losses);
    return {};
  }

 private:
  const ViewOptions options_;
  analysis::CallProfile calls_;
  analysis::RecordingInfo about_;
};

}  // namespace

std::unique_ptr<View> make_startup_view(const ViewOptions& options) {
  return std::make_unique<StartupView>(options);
}

std::string summarize_startup(const analysis::Startup& startup) {
  if (!startup.holds_start)
    return "The recording does not hold the program's start, so these are only its own first seconds.";
  if (startup.whole_seconds <= SettlingRule().calm_seconds && !startup.settled_at)
    return "The recording is too short to tell when the process settled.";
  if (!startup.settled_at)
    return fmt::format("The process did not settle in the first {} s.", startup.whole_seconds);
  if (*startup.settled_at == 0) return "The process was calm from its first second.";
  double cpu = 0;
  for (const analysis::Startup::Second& second : std::span(startup.seconds).first(*startup.settled_at))
    cpu += second.load.cpu;
  std::string text =
      fmt::format("The process settled after {} s, and {} of CPU.", *startup.settled_at, cpu_text(cpu));
  if (startup.threads.empty()) return text;
  const analysis::Startup::Cause& first = startup.threads[0];
  return fmt::format("{} Of that, {} went to {}, which then calmed down.", text,
                     format_share(first.before, cpu), printable(first.what.name));
}

std::string startup_tables(const analysis::Startup& startup, const ViewOptions& options) {
  constexpr size_t kSecondsShown = 60;
  const size_t wanted =
      startup.settled_at ? *startup.settled_at + SettlingRule().calm_seconds : kSecondsShown;
  std::vector<FunctionRow> rows;
  for (size_t at = 0; at < options.rows_of(startup.seconds.size(), std::min(wanted, kSecondsShown)); at++) {
    const analysis::Startup::Second& second = startup.seconds[at];
    rows.push_back({{fmt::format("{}{}", at == startup.settled_at ? "settled " : "", at),
                     fmt::format("{:.0f}%", 100 * second.load.cpu), format_count(second.minor_faults),
                     format_count(second.load.major_faults), format_count(second.libraries)},
                    {busiest_threads(second)}});
  }
  return format_function_rows({"Second", "CPU", "Faults", "Major", "Libraries"}, rows, options.width,
                              "Busiest threads") +
         more_rows(rows.size(), startup.seconds.size(), "second") +
         causes_table(startup, startup.threads, true, "Thread", options) +
         causes_table(startup, startup.functions, startup.has_time, "Function", options);
}

}  // namespace nfr::report
