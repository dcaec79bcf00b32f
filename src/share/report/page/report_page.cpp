#include "report/page/report_page.hpp"

#include <fmt/format.h>

#include "report/coverage_text.hpp"
#include "report/markup.hpp"
#include "report/page/findings.hpp"
#include "report/page/page.hpp"
#include "report/page/timeline.hpp"
#include "report/totals.hpp"
#include "report/view/startup_view.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

// The first line stands out.
std::string fact(std::string_view label, std::string_view lines, bool is_bad = false) {
  return fmt::format("<div class=\"fact{}\">{}<dd>{}</dd></div>\n", is_bad ? " bad" : "",
                     element("dt", "", label), paragraphs("", lines));
}

std::string describe_recording(const analysis::RecordingInfo& about, const analysis::Profile& profile) {
  std::string text = fmt::format(
      "{}\n{}\n{}\n", format_duration(consumer::wrapping_subtract(about.end, about.start)),
      profile.coverage.is_partial() ? describe_miss(profile.coverage) + describe_coverage(profile.coverage)
                                    : describe_stretch(about.start, about.end),
      describe_total(profile));
  text += printable(about.recorder);
  return profile.source.empty() ? text : fmt::format("{}, source {}", text, profile.source);
}

std::string describe_machine(const analysis::RecordingInfo& about) {
  std::string size =
      about.processors > 0 ? count_of(static_cast<uint64_t>(about.processors), "processor") : "";
  if (about.memory > 0) size += (size.empty() ? "" : ", ") + format_size(static_cast<uint64_t>(about.memory));
  std::string limits = about.cpu_limit > 0 ? fmt::format("{:.3g} processors", about.cpu_limit) : "";
  if (about.memory_limit > 0)
    limits += (limits.empty() ? "" : " and ") + format_size(static_cast<uint64_t>(about.memory_limit));
  // uname goes on with how the kernel was built.
  const std::string text = fmt::format("{}\n{}\n{}\n{}", size, printable(about.processor),
                                       printable(about.system.substr(0, about.system.find(" #"))),
                                       limits.empty() ? "" : "Limited to " + limits);
  return split(text, "\n").empty() ? "Not recorded" : text;
}

std::string describe_ending(const analysis::RecordingInfo& about) {
  const std::string why =
      about.dump_reason.empty() ? "" : "\nWritten because: " + printable(about.dump_reason);
  return (about.shutdown_reason.empty() ? "The recording does not show the program's end"
                                        : printable(about.shutdown_reason)) +
         why;
}

// `losses` are those of the opening profile on the page.
std::string losses_fact(const analysis::Profile& opening, const std::string& losses,
                        const analysis::Profile& cpu) {
  if (has_notable_losses(opening)) return fact("Lost", "Part of the profile\n" + losses, true);
  if (has_notable_losses(cpu)) return fact("Lost", "Part of the CPU profile\n" + describe_losses(cpu));
  return fact("Lost", (losses.empty() ? "Nothing" : "Next to nothing\n") + losses);
}

// report_page.js makes an address of it.
std::string link_markup(const Finding::Link& link) {
  std::string text;
  Json json(text);
  json.open('{')
      .member("measure", analysis::info_of(link.measure).name)
      .member("name", printable(link.function));
  if (link.range) json.key("range").array(std::array{link.range->first, link.range->second});
  if (link.thread)
    json.key("thread")
        .open('{')
        .member("name", printable(link.thread->name))
        .member("id", link.thread->id)
        .member("pid", link.thread->process_id)
        .close('}');
  json.member("hidesIdle", link.hides_idle).close('}');
  return fmt::format(R"(<button data-link="{}">Show</button>)", markup_text(text));
}

std::string finding_markup(const Finding& finding) {
  constexpr std::string_view kKinds[] = {"alarm", "warning", "note"};
  std::string markup =
      fmt::format("<li class=\"finding {}\"><div>{}{}", kKinds[static_cast<size_t>(finding.severity)],
                  element("h3", "", finding.title), paragraphs("", printable(finding.evidence)));
  if (!finding.command.empty()) markup += element("code", "", finding.command);
  if (!finding.stack.empty()) {
    markup += R"(<ol class="stack" tabindex="0" aria-label="Stack, innermost first">)";
    for (const Finding::StackLine& line : finding.stack)
      markup += fmt::format(R"(<li{} title="{}">{}</li>)", line.is_own ? R"( class="own")" : "",
                            markup_text(printable(line.name)), markup_text(printable(line.text)));
    markup += "</ol>";
  }
  return markup + "</div>" + (finding.link ? link_markup(*finding.link) : "") + "</li>\n";
}

// Notes beyond the first few are folded away, so that the timeline stays near.
std::string findings_section(std::span<const Finding> findings) {
  constexpr size_t kUnfolded = 5;
  size_t shown = std::min(findings.size(), kUnfolded);
  while (shown < findings.size() &&
         (findings[shown].severity != Finding::Severity::kNote || findings.size() == kUnfolded + 1))
    shown++;
  const auto list = [](std::span<const Finding> some) {
    std::string markup = "<ul class=\"findings\">\n";
    for (const Finding& finding : some) markup += finding_markup(finding);
    return markup + (some.empty() ? element("li", "finding", "Nothing stands out.") : "") + "</ul>";
  };
  std::string markup = "<section><h2>Findings</h2>\n" + list(findings.first(shown));
  if (shown < findings.size())
    markup += "<details class=\"more\">" +
              element("summary", "", count_of(findings.size() - shown, "more note")) +
              list(findings.subspan(shown)) + "</details>";
  return markup + "</section>";
}

std::string startup_section(const analysis::CallProfile& cpu, const analysis::RecordingInfo& about) {
  // A filter would make the process look calm.
  if (!cpu.profile.request.filter.is_empty() || !about.holds_start()) return "";
  const analysis::Startup startup(cpu, about);
  if (startup.whole_seconds <= SettlingRule().calm_seconds) return "";
  return fmt::format(
      R"(<section><h2>Start-up</h2><details class="startup">{}<pre>{}</pre></details></section>)",
      element("summary", "", summarize_startup(startup)), markup_text(startup_tables(startup, {})));
}

}  // namespace

Report::Report(const analysis::ProfileRequest& request)
    : events_(request.filter), locks_(request.filter), io_(request.filter) {
  // As many as the timeline has slots.
  constexpr size_t kSnapshots = 1500;
  analysis::ProfileRequest each = request.with(analysis::Detail::kSamples);
  each.heap_history = kSnapshots;
  opening_ = &profiles_.emplace_back(each);
  for (const analysis::MeasureInfo& other : analysis::kMeasures) {
    each.measure = other.measure;
    if (other.measure != request.measure && each.check()) profiles_.emplace_back(each);
  }
}

analysis::CallProfile* Report::find(analysis::Measure measure) {
  const auto found = std::ranges::find_if(profiles_, [&](const analysis::CallProfile& calls) {
    return calls.profile.request.measure == measure;
  });
  return found != profiles_.end() ? &*found : nullptr;
}

Result<consumer::Merge> Report::read(const consumer::Chunk& chunk) {
  consumer::ChunkVisitor visit = consumer::both(consumer::visitor_of(about_), consumer::visitor_of(events_));
  for (analysis::CallProfile& calls : profiles_) {
    const analysis::MeasureInfo& measure = calls.profile.measure();
    // Each costs a pass over the events. The live heap must know when the recording ends.
    const bool is_needed =
        &calls == &profiles_.front() || measure.measure == analysis::Measure::kCpu ||
        (measure.measure == analysis::Measure::kLive && analysis::is_own_recording(chunk)) ||
        !analysis::choose_types(chunk, measure.events).empty();
    if (is_needed) visit = consumer::both(visit, consumer::visitor_of(calls));
  }
  return consumer::both(consumer::both(visit, consumer::adder_of(idle_)),
                        consumer::both(consumer::adder_of(locks_), consumer::adder_of(io_)))(chunk);
}

std::vector<Finding> Report::find_all(const PageOrigin& origin, const ThreadSet& idle) {
  using enum analysis::Measure;
  const analysis::CallProfile& cpu = *find(kCpu);
  const analysis::CallProfile* live = find(kLive);
  const std::string arguments = std::string(trim(origin.options_text() + ' ' + origin.files_text()));
  std::vector<Finding> findings;
  const auto add = [&](const std::vector<Finding>& more) {
    findings.insert(findings.end(), more.begin(), more.end());
  };
  if (live != nullptr) add(find_leaks(live->profile, arguments));
  add(find_contention(locks_, cpu.profile, arguments));
  add(find_slow_io(io_, cpu.profile, arguments));
  add(find_in_recording_info(about_, cpu.profile.request.filter.shows_native,
                             cpu.profile.available.contains(kLive)));
  const std::array<const analysis::CallProfile*, 4> of_requests{find(kWall), &cpu, find(kLocks), find(kIo)};
  if (const std::optional<Finding> slowest = events_.finding(about_.origin, of_requests, origin.files_text()))
    add({*slowest});
  add(find_in_cpu(cpu, about_));
  add(find_waits(*find(kWall), cpu, idle));
  add(find_in_allocations(*find(kAllocation)));
  return findings;
}

void Report::choose_opening(std::span<const Finding> findings) {
  if (profile().request.measure != analysis::Measure::kCpu) return;
  if (const auto leading = std::ranges::find(findings, true, &Finding::leads); leading != findings.end())
    opening_ = find(leading->link->measure);
  for (const analysis::CallProfile& calls : profiles_) {
    const bool is_better = profile().samples == 0 ? calls.profile.samples > 0
                                                  : find_scarcity(profile()) && !find_scarcity(calls.profile);
    if (is_better && profile().request.measure == analysis::Measure::kCpu) opening_ = &calls;
  }
}

std::string Report::write_data(const PageOrigin& origin, const ThreadSet& idle, Json& json) {
  const Timeline timeline(about_, profile().request, find(analysis::Measure::kCpu)->profile.interval);
  json.open('{')
      .member("files", origin.files_text())
      .member("opening", profile().measure().name)
      .key("filters")
      .open('[');
  for (const auto& [option, value] : origin.options) json.value(PageOrigin::option_text(option, value));
  timeline.write(json.close(']').key("timeline").open('{'));
  timeline.write_events(events_, json);
  json.close('}').key("profiles").open('[');
  std::string opening_losses;
  for (const analysis::MeasureInfo& measure : analysis::kMeasures) {
    analysis::CallProfile* calls = find(measure.measure);
    if (calls != nullptr && calls->profile.heap) timeline.add_snapshots(*calls);
    if (calls == nullptr || (calls != opening_ && calls->samples.empty())) continue;
    const FlameTree tree(*calls);
    const std::string losses = describe_losses(calls->profile) + tree.describe_folding();
    if (calls == opening_) opening_losses = losses;
    write_unit(calls->profile, json.open('{'));
    json.member("grain", calls->profile.grain()).member("losses", calls == opening_ ? "" : losses);
    tree.write(json, false);
    timeline.write_lanes(*calls, tree, measure.measure == analysis::Measure::kWall ? idle : ThreadSet(),
                         json);
    json.close('}');
  }
  json.close(']').close('}');
  return opening_losses;
}

std::string Report::html(const std::string& title, const std::string& input, const PageOrigin& origin) {
  for (auto other = std::next(profiles_.begin()); other != profiles_.end(); ++other) {
    other->finish();
    other->profile.losses.is_damaged = profile().losses.is_damaged;
  }
  const ThreadSet idle = idle_.find();
  std::vector<Finding> findings = find_all(origin, idle);
  choose_opening(findings);
  if (std::optional<Finding> scarcity = find_scarcity(profile())) findings.push_back(std::move(*scarcity));
  if (const std::string unnamed = describe_unnamed(profile()); !unnamed.empty())
    findings.push_back(
        {Finding::Severity::kNote, "Part of the code has no names", std::string(trim(unnamed))});
  std::ranges::stable_sort(findings, {}, &Finding::severity);

  const std::string program(base_name(about_.command.substr(0, about_.command.find(' '))));
  Page page{.title = !title.empty()    ? title
                     : program.empty() ? input
                                       : program,
            .scripts = {"table.js", "change.js", "lanes.js", "charts.js", "timeline.js", "report_page.js"}};
  Json json(page.data);
  const std::string losses = write_data(origin, idle, json);
  page.body =
      "<header>" + element("p", "brand", "Flight recording · " + input) + element("h1", "", page.title) +
      element("p", "subtitle command", about_.command) + filters_markup(origin) +
      "</header>\n<dl class=\"facts\">\n" + fact("Recorded", describe_recording(about_, profile())) +
      fact("Machine", describe_machine(about_)) + fact("Ended", describe_ending(about_), about_.was_killed) +
      losses_fact(profile(), losses, find(analysis::Measure::kCpu)->profile) + "</dl>\n" +
      findings_section(findings) + startup_section(*find(analysis::Measure::kCpu), about_);
  return html_document(page);
}

}  // namespace nfr::report
