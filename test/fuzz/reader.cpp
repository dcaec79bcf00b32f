// A recording, through what one of the commands does with it. Its size picks the command.

#include "fuzz/fuzzer.hpp"
#include "report/print/declarations.hpp"
#include "report/print/event_printer.hpp"
#include "report/print/summary.hpp"
#include "report/scrubber.hpp"
#include "report/view/view.hpp"
#include "utilities/text.hpp"

namespace nfr::test {
namespace {

using consumer::Chunk;

// It ends a long output, as a closed pipe would.
report::TextSink checking_sink() {
  return [written = size_t{0}](std::string_view text) mutable {
    std::string safe;
    append_printable(safe, text.substr(0, 1 << 20), "\n\t");
    require(safe == text || text.size() > 1 << 20, "no output can act as a terminal escape");
    return (written += text.size()) < 1 << 18;
  };
}

void print(ByteSpan file, report::PrintOptions::Style style) {
  report::EventPrinter printer({.style = style}, checking_sink());
  if (consumer::read_recording(file, [&](const Chunk& chunk) { return printer.read(chunk); }))
    printer.finish();
}

void view(ByteSpan file, std::string_view name, const report::ViewOptions& options) {
  const auto view = report::make_view(name, options);
  if (consumer::read_recording(file, [&](const Chunk& chunk) { return (*view)->read(chunk); }))
    static_cast<void>((*view)->write(checking_sink()));
}

void describe(ByteSpan file) {
  report::Summary summary;
  report::Declarations declarations({});
  static_cast<void>(consumer::read_recording(file, consumer::in_order([&](const Chunk& chunk) {
                                               summary.add(chunk);
                                               return declarations.add(chunk.metadata());
                                             })));
  checking_sink()(summary.format());
  declarations.write(checking_sink());
}

void rewrite(ByteSpan file) {
  report::Scrubber scrubber({.excluded = {.events = {"*Load"}, .threads = {"m*"}}});
  consumer::Joiner joiner;
  static_cast<void>(consumer::read_recording(file, consumer::in_order([&](const Chunk& chunk) {
                                               require(!joiner.add(chunk).empty(), "a chunk is joined");
                                               require(!scrubber.scrub(chunk).empty(), "a chunk is scrubbed");
                                               return Status();
                                             })));
}

}  // namespace

void fuzz(ByteSpan input) {
  constexpr size_t kStyles = 4;
  report::ViewOptions options;
  options.json = input.size() / 10 % 2 == 0;
  switch (const size_t command = input.size() % 10) {
    case kStyles: return describe(input);
    case kStyles + 1: return rewrite(input);
    case kStyles + 2: return view(input, "all-views", options);
    case kStyles + 3: return view(input, "all-events", options);
    case kStyles + 4:
      options.function = "*a*";
      options.filter = {.begin = {{1, true}}, .threads = {"*"}, .includes = {"a"}, .excludes = {"zz"}};
      return view(input, "hot-methods", options);
    case kStyles + 5:
      options.measure = options.json ? analysis::Measure::kWall : analysis::Measure::kAllocation;
      return view(input, "hot-methods", options);
    default: return print(input, static_cast<report::PrintOptions::Style>(command));
  }
}

}  // namespace nfr::test
