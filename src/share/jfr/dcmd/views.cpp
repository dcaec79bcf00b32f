#include "jfr/dcmd/views.hpp"

#include <fmt/format.h>

#include "analysis/selection.hpp"
#include "jfr/metadata/types.hpp"
#include "utilities/text.hpp"

namespace nfr::dcmd {

Status check_view(std::string_view name) {
  std::vector<std::string_view> known = report::view_names();
  known.insert(known.end(), {"all-views", "all-events"});
  if (std::ranges::find(known, name) != known.end()) return {};
  for (const jfr::TypeDescriptor& type : jfr::known_types()) {
    if (type.kind == jfr::TypeDescriptor::Kind::kEvent && analysis::is_named({.name = type.name}, name))
      return {};
  }
  return Error{fmt::format("unknown view '{}'{}. Name an event type, or one of: {}", printable(name),
                           suggestion(name, known), join(known, ", "))};
}

void add_view_options(Syntax& syntax, report::ViewOptions& options) {
  const auto number_from = [](size_t least) {
    return [least](const std::string& text) -> Result<size_t> {
      if (const size_t number = parse_number<uint16_t>(text).value_or(0); number >= least) return number;
      return Error{fmt::format("'{}' is not a number from {} to {}", printable(text), least, UINT16_MAX)};
    };
  };
  syntax.add_parsed("width", "Shorten texts to fit this many columns", options.width,
                    number_from(report::ViewOptions::kNarrowest));
  syntax.add_parsed("cell-height", "Let a long text take this many lines", options.cell_height,
                    number_from(1));
  syntax.add_parsed("truncate", "Cut a long text at its end or beginning", options.cuts_beginning,
                    [](const std::string& text) -> Result<bool> {
                      if (text == "end" || text == "beginning") return text == "beginning";
                      return Error{fmt::format("'{}' is neither end nor beginning", printable(text))};
                    });
  syntax.add_flag("verbose", "Say which events and fields feed the view", options.verbose);
}

Result<std::string> render_view(std::string_view name, const jfr::Chunks& chunks,
                                const report::ViewOptions& options) {
  const Result<std::unique_ptr<report::View>> view = report::make_view(name, options);
  if (!view) return view.error();
  consumer::RecordingReader reader([&](const consumer::Chunk& chunk) { return (*view)->read(chunk); });
  std::string warnings;
  for (const auto& stored : chunks) {
    const Result<std::string> bytes = stored->read();
    consumer::MemorySource source(bytes ? as_bytes(*bytes) : ByteSpan());
    if (const Status read = bytes ? reader.read("", source) : bytes.error(); !read)
      warnings += "A chunk is left out: " + read.error().message + '\n';
  }
  for (const consumer::Damage& damage : reader.finish().damage)
    warnings += "Data is lost: " + damage.cause + '\n';
  std::string text;
  const Status written = (*view)->write([&](std::string_view part) {
    text += part;
    return true;
  });
  if (!written) return written.error();
  return text + warnings;
}

}  // namespace nfr::dcmd
