#include "report/print/event_printer.hpp"

#include <fmt/format.h>

#include "report/print/event_format.hpp"
#include "utilities/units.hpp"

namespace nfr::report {

struct EventPrinter::Event {
  int64_t end_ticks;
  const uint8_t* body;
  const consumer::Type* type;
};

EventPrinter::EventPrinter(PrintOptions options, TextSink sink)
    : options_(std::move(options)),
      sink_(std::move(sink)),
      format_(options_.style == PrintOptions::Style::kJson ? make_json_format(out_, options_.stack_depth)
              : options_.style == PrintOptions::Style::kXml
                  ? make_xml_format(out_, options_.stack_depth)
                  : make_text_format(out_, options_.stack_depth,
                                     options_.style == PrintOptions::Style::kExactText)) {
  out_ = format_->opening();
}

EventPrinter::~EventPrinter() = default;

Result<consumer::Merge> EventPrinter::read(const consumer::Chunk& chunk) {
  std::vector<std::optional<consumer::FieldPicker<2>>> times;
  uint64_t most = 0;
  bool has_type = false;
  for (const consumer::Type& type : chunk.metadata().types()) {
    times.emplace_back();
    if (!type.is_event || !options_.types.accepts(type)) continue;
    times.back() = {&type, {"startTime", "duration"}};
    most += chunk.tally(type).count;
    has_type = true;
  }
  const auto events = std::make_shared<std::vector<Event>>();
  if (options_.filter.is_empty()) events->reserve(most);
  analysis::ChunkFilter filter(options_.filter, chunk);
  chunk.for_each_event([&](const consumer::Type& type, ByteSpan body) {
    const auto& picker = times[chunk.metadata().index_of(type)];
    if (!picker || !filter.accepts(type, body)) return;
    const auto [start, duration] = picker->find(body);
    events->push_back({static_cast<int64_t>(start.number() + duration.number()), body.data(), &type});
  });
  if (!filter.status()) return filter.status().error();
  std::sort(events->begin(), events->end(), [](const Event& left, const Event& right) {
    return left.end_ticks != right.end_ticks ? left.end_ticks < right.end_ticks : left.body < right.body;
  });
  return consumer::Merge([this, &chunk, events, has_type] {
    knows_types_ |= has_type;
    return print(chunk, *events);
  });
}

Status EventPrinter::print(const consumer::Chunk& chunk, std::span<const Event> events) {
  // Finding that an event is beyond the limits takes time, and a small file can hold millions.
  constexpr uint64_t kMaxWastedBytes = 2 * EventFormat::kMaxEventSize;
  const ByteSpan bytes = chunk.outline().bytes;
  format_->begin_chunk(chunk);
  carried_.begin_chunk(chunk);
  uint64_t refused = 0;
  for (size_t i = 0; i < events.size() && drain(out_, sink_); i++) {
    if (wasted_bytes_ > kMaxWastedBytes) {
      return Error{
          fmt::format("{} left out, after too many that refer to themselves or are beyond the limits",
                      count_of(refused + events.size() - i, "event"))};
    }
    const size_t start = out_.size();
    const ByteSpan body(events[i].body, bytes.data() + bytes.size());
    if (format_->append({chunk, *events[i].type, body}, carried_.of(body.data()), is_first_)) {
      is_first_ = false;
      continue;
    }
    refused++;
    wasted_bytes_ += out_.size() - start;
    out_.resize(start);
  }
  if (refused == 0) return {};
  return Error{fmt::format(
      "{} left out, for values that refer to themselves, nest more than {} deep or take more than {}",
      count_of(refused, "event"), EventFormat::kMaxNesting, format_size(EventFormat::kMaxEventSize))};
}

void EventPrinter::finish() { sink_(out_.append(format_->closing())); }

}  // namespace nfr::report
