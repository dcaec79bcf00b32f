// A recording or collapsed stacks, through a page, a comparison or an export. Its size picks which.

#include "analysis/collapsed_input.hpp"
#include "fuzz/fuzzer.hpp"
#include "report/diff/diff_output.hpp"
#include "report/export/exporter.hpp"
#include "report/page/flame_page.hpp"
#include "report/page/report_page.hpp"

namespace nfr::test {
namespace {

void check_page(std::string_view page) {
  size_t scripts = 0;
  for (size_t at = 0; (at = page.find("</script", at + 1)) < page.size();) scripts++;
  require(scripts == 2, "no name ends a script");
}

template <typename Reader>
bool read_into(Reader& reader, analysis::CallProfile& calls, ByteSpan input) {
  consumer::MemorySource source(input);
  if (analysis::looks_like_text(input)) return bool(analysis::read_collapsed(source, calls));
  const auto outcome = consumer::read_recording(input, consumer::visitor_of(reader));
  calls.finish();
  return outcome && outcome->chunks_read > 0;
}

void compare(ByteSpan input, const analysis::ProfileRequest& request) {
  std::array<analysis::ComparedSide, 2> sides;
  for (size_t at = 0; at < 2 + input.size() / 36 % 2; at++) {
    analysis::ComparedRun& run = sides[at % 2].emplace_back("run", request);
    if (!read_into(run, run.calls, input.first(input.size() * (8 - at) / 8)) ||
        run.calls.profile.samples == 0)
      return;
  }
  if (const auto comparison =
          analysis::Comparison::make(sides[0], sides[1], {input.size() % 5 == 0, input.size() % 7 == 0})) {
    const analysis::Gate gate(**comparison, 0.1);
    require(!report::diff_json(**comparison, 0, &gate).empty(), "a comparison has JSON");
    require(!report::diff_text(**comparison, 0, 120).empty(), "a comparison has a text");
    check_page(report::diff_html(**comparison));
  }
}

}  // namespace

void fuzz(ByteSpan input) {
  constexpr std::array kExporters = {report::make_pprof_exporter, report::make_speedscope_exporter,
                                     report::make_trace_exporter};
  const analysis::ProfileRequest request{
      // Half of them take the default.
      analysis::kMeasures[input.size() / 6 % 2 * (input.size() / 12 % std::size(analysis::kMeasures))]
          .measure,
      {},
      analysis::Detail::kFrames};
  const size_t command = input.size() % 6;
  if (command < kExporters.size()) {
    const auto exporter = kExporters[command](request);
    const auto outcome = consumer::read_recording(input, consumer::visitor_of(*exporter));
    if (outcome && outcome->chunks_read > 0)
      exporter->write([](std::string_view text) { return text.size() < 1 << 16; });
  } else if (command == 3) {
    report::Report report(request);
    if (!analysis::looks_like_text(input) && read_into(report, report.calls(), input))
      check_page(report.html("", "input"));
  } else if (command == 4) {
    analysis::CallProfile calls(request);
    if (read_into(calls, calls, input)) check_page(report::flame_svg(calls, {"", input.size() % 5 == 0}));
  } else {
    compare(input, request);
  }
}

}  // namespace nfr::test
