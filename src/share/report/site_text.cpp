#include "report/site_text.hpp"

#include <fmt/format.h>

#include "report/name_fitting.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

void write_frame(const analysis::StackStore& stacks, const analysis::Frame& frame, Json& json) {
  const analysis::Function& function = stacks.functions[frame.function];
  const std::string& file = stacks.sources[frame.detail.source].file;
  json.member("function", function.name).member("module", function.module).key("file");
  (file.empty() ? json.raw("null") : json.value(file)).key("line");
  frame.detail.line == 0 ? json.raw("null") : json.value(uint32_t{frame.detail.line});
}

}  // namespace

std::string describe_location(const analysis::StackStore& stacks, const analysis::Frame& frame) {
  const std::string file = printable(base_name(stacks.sources[frame.detail.source].file));
  const uint32_t line = frame.detail.line;
  if (!file.empty()) return line > 0 ? fmt::format("{}:{}", file, line) : file;
  const std::string module = printable(stacks.functions[frame.function].module);
  return module.empty() && line > 0 ? fmt::format("line {}", line) : module;
}

std::string describe_frame(const analysis::StackStore& stacks, const analysis::Frame& frame) {
  const analysis::Function& function = stacks.functions[frame.function];
  const std::string location = describe_location(stacks, frame);
  if (location.empty() || function.name.starts_with(location + "+0x")) return short_name(function.name);
  return short_name(function.name) + (location == function.module ? " in " : " at ") + location;
}

std::string describe_frames(const analysis::StackStore& stacks, std::span<const analysis::Frame> frames,
                            size_t width) {
  std::string text = fit_name(describe_frame(stacks, frames[0]), width);
  for (size_t at = 1; at < frames.size(); at++) {
    // A module is named once.
    const analysis::Function& function = stacks.functions[frames[at].function];
    const bool is_bare =
        describe_location(stacks, frames[at]) == stacks.functions[frames[at - 1].function].module;
    const std::string more =
        " ← " + (is_bare ? short_name(function.name) : describe_frame(stacks, frames[at]));
    if (columns_of(text) + columns_of(more) > width) break;
    text += more;
  }
  return text;
}

std::string describe_threads(std::span<const analysis::ThreadIdentity> threads) {
  const std::string first = printable(threads[0].label());
  return threads.size() == 1 ? first : first + " and " + count_of(threads.size() - 1, "more thread");
}

void write_site(const analysis::StackStore& stacks, analysis::StackId site, analysis::StackId stack,
                Json& json) {
  write_frame(stacks, stacks.frames_of(site)[0], json);
  json.key("stack").open('[');
  for (const analysis::Frame& frame : stacks.frames_of(stack)) {
    write_frame(stacks, frame, json.open('{'));
    json.close('}');
  }
  json.close(']');
}

}  // namespace nfr::report
