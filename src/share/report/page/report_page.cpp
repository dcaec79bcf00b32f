#include "report/page/report_page.hpp"

#include <fmt/core.h>

#include "analysis/quantities.hpp"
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
  const consumer::WideTime start = consumer::WideTime::of(about.start);
  std::string text = fmt::format(
      "{}\nFrom {} {} UTC\n{}\n", format_duration(consumer::wrapping_subtract(about.end, about.start)),
      analysis::date_of(start, 0), analysis::time_of_day(start, 0, 0), describe_total(profile));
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

std::string finding_markup(const Finding& finding) {
  constexpr std::string_view kKinds[] = {"alarm", "warning", "note"};
  std::string markup =
      fmt::format("<li class=\"finding {}\"><div>{}{}", kKinds[static_cast<size_t>(finding.severity)],
                  element("h3", "", finding.title), element("p", "", finding.evidence));
  if (!finding.stack.empty()) {
    markup += R"(<ol class="stack" tabindex="0" aria-label="Stack, innermost first">)";
    for (const std::string& frame : finding.stack) markup += element("li", "", frame);
    markup += "</ol>";
  }
  markup += "</div>";
  if (finding.thread || !finding.function.empty()) {
    markup +=
        fmt::format(R"(<button data-range="{}" data-measure="{}" data-{}="{}">Show</button>)",
                    finding.range ? fmt::format("{} {}", finding.range->first, finding.range->second) : "",
                    analysis::info_of(finding.measure).flag, finding.thread ? "thread" : "function",
                    markup_text(printable(finding.thread ? finding.thread->label() : finding.function)));
  }
  return markup + "</li>\n";
}

std::string startup_section(const analysis::Startup& startup) {
  if (startup.seconds.size() <= SettlingRule().calm_seconds) return "";
  return fmt::format(
      R"(<section><h2>Start-up</h2><details class="startup">{}<pre>{}</pre></details></section>)",
      element("summary", "", summarize_startup(startup)), markup_text(startup_tables(startup, {})));
}

}  // namespace

Report::Report(const analysis::ProfileRequest& request) : events_(request.filter) {
  profiles_.emplace_back(
      analysis::ProfileRequest{request.measure, request.filter, analysis::Detail::kSamples});
  for (const analysis::Measure other : {analysis::Measure::kCpu, analysis::Measure::kWall}) {
    if (other != request.measure)
      profiles_.emplace_back(analysis::ProfileRequest{other, request.filter, analysis::Detail::kSamples});
  }
}

Result<consumer::Merge> Report::read(const consumer::Chunk& chunk) {
  consumer::ChunkVisitor visit = consumer::both(consumer::visitor_of(about_), consumer::visitor_of(events_));
  for (analysis::CallProfile& profile : profiles_)
    visit = consumer::both(visit, consumer::visitor_of(profile));
  return visit(chunk);
}

std::string Report::html(const std::string& title, const std::string& input) {
  const std::string program(base_name(about_.command.substr(0, about_.command.find(' '))));
  Page page{!title.empty()    ? title
            : program.empty() ? input
                              : program,
            "",
            "",
            {"table.js", "timeline.js", "report_page.js"}};
  std::vector<Finding> findings = find_in_recording_info(about_);
  if (std::optional<Finding> slowest = events_.finding(about_.origin))
    findings.push_back(std::move(*slowest));
  if (const std::string unnamed = describe_unnamed(profile()); !unnamed.empty())
    findings.push_back(
        {Finding::Severity::kNote, "Part of the code has no names", std::string(trim(unnamed))});
  std::string losses = describe_losses(profile());

  const Timeline timeline(about_, profile().request, profile().interval);
  Json json(page.data);
  timeline.write(json.open('{').member("input", printable(input)).key("timeline").open('{'));
  timeline.write_events(events_, json);
  json.close('}').key("profiles").open('[');
  for (analysis::CallProfile& calls : profiles_) {
    const bool is_first = &calls == &profiles_.front();
    if (!is_first && calls.profile.samples == 0) continue;
    for (Finding& finding : find_in_samples(calls, about_)) findings.push_back(std::move(finding));
    const FlameTree tree(calls);
    if (is_first) losses += tree.describe_folding();
    write_unit(calls.profile, json.open('{'));
    json.member("losses", is_first ? "" : describe_losses(calls.profile) + tree.describe_folding());
    tree.write(json, false);
    timeline.write_lanes(calls, tree, json);
    json.close('}');
  }
  json.close(']').close('}');

  page.body = "<header>" + element("p", "brand", "Flight recording · " + input) +
              element("h1", "", page.title) + element("p", "subtitle command", about_.command) +
              "</header>\n<dl class=\"facts\">\n" + fact("Recorded", describe_recording(about_, profile())) +
              fact("Machine", describe_machine(about_)) +
              fact("Ended", describe_ending(about_), about_.was_killed) +
              fact("Lost",
                   (has_notable_losses(profile()) ? "Part of the profile\n"
                    : losses.empty()              ? "Nothing"
                                                  : "Next to nothing\n") +
                       losses,
                   has_notable_losses(profile())) +
              "</dl>\n<section><h2>Findings</h2>\n<ul class=\"findings\">\n";
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  for (const Finding& finding : findings) page.body += finding_markup(finding);
  page.body += "</ul></section>";
  for (const analysis::CallProfile& calls : profiles_) {
    if (calls.profile.request.measure == analysis::Measure::kCpu)
      page.body += startup_section(analysis::Startup(calls, about_));
  }
  return html_document(page);
}

}  // namespace nfr::report
