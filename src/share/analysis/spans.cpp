#include "analysis/spans.hpp"

#include "analysis/cell.hpp"
#include "analysis/saturating.hpp"
#include "analysis/selection.hpp"
#include "analysis/well_known.hpp"
#include "utilities/event_names.hpp"
#include "utilities/units.hpp"

namespace nfr::analysis {
namespace {

using consumer::Datum;

enum class SpanRole : uint8_t { kNone, kWhole, kInstant, kStart, kDone };

constexpr std::string_view kStartEnding = "_start";
constexpr std::string_view kDoneEnding = "_done";

// A recording has '_' where the program had '-'.
bool is_wanted(std::string_view name, std::string list) {
  std::ranges::replace(list, '-', '_');
  if (list.empty()) return !is_reserved_event_name(name) && !name.starts_with("com.oracle.");
  return matches_any(list, name) || matches_any(list, name.substr(name.rfind('.') + 1));
}

// Of the spans that a type's events make: their name, and the events' part in them.
std::pair<std::string, SpanRole> role_of(const consumer::Type& type, const consumer::Metadata& metadata) {
  const std::string name(type.name);
  for (const auto& [own, other, role] : {std::tuple(kStartEnding, kDoneEnding, SpanRole::kStart),
                                         std::tuple(kDoneEnding, kStartEnding, SpanRole::kDone)}) {
    if (!name.ends_with(own)) continue;
    const std::string stem = name.substr(0, name.size() - own.size());
    if (metadata.find(stem + std::string(other)) != nullptr) return {stem, role};
  }
  return {name, type.field("duration") != nullptr ? SpanRole::kWhole : SpanRole::kInstant};
}

}  // namespace

std::string text_of_field(const Datum& value) {
  if (value.kind() == Datum::Kind::kString) return value.text(kMaxShownName);
  if (value.kind() != Datum::Kind::kInteger || value.unit() != consumer::Unit::kNone)
    return Cell::of(value).format();
  return value.is_unsigned() ? std::to_string(static_cast<uint64_t>(value.integer()))
                             : std::to_string(value.integer());
}

std::span<const consumer::Field> own_fields(const consumer::Type& type) {
  std::span<const consumer::Field> fields = type.fields;
  while (!fields.empty() && is_among(fields[0].name, " startTime duration eventThread stackTrace "))
    fields = fields.subspan(1);
  return fields;
}

// One chunk's events. Until they are merged, a span's type and thread are places in the chunk's.
struct SpanReader::Part {
  struct Kind {
    std::string name;
    SpanRole role = SpanRole::kNone;
    std::optional<consumer::FieldPicker<3>> fields;
    Type notes;
  };
  struct Event {
    Span span;
    bool is_described = true;
    // Of a half of a pair, a place in `keys`.
    uint32_t key = 0;
  };

  void read_note(const Datum& event);
  void add(const consumer::Type& type, ByteSpan body, const SpanRequest& request, const ThreadNamer& namer);

  const consumer::Chunk& chunk;
  std::vector<Kind> kinds;
  std::vector<ThreadIdentity> threads;
  consumer::KeyMap<uint32_t> thread_places;
  std::vector<Event> events;
  std::vector<std::string> keys;
  int64_t lost_events = 0;
};

void SpanReader::Part::read_note(const Datum& event) {
  const consumer::Metadata& metadata = chunk.metadata();
  if (event.type()->name == "jdk.DataLoss") {
    lost_events = saturating_add(lost_events, std::max<int64_t>(event["events"].integer(), 0));
  } else if (event.type()->name == "nfr.EventsThrottled") {
    if (const consumer::Type* type = metadata.find(event["name"].text(kMaxShownName)))
      kinds[metadata.index_of(*type)].notes.throttled += static_cast<uint32_t>(event["count"].integer());
  } else if (const consumer::Type* type = metadata.find(static_cast<uint64_t>(event["id"].integer()));
             type != nullptr && event["name"].text(kMaxShownName) == "threshold") {
    Nanos& threshold = kinds[metadata.index_of(*type)].notes.threshold;
    threshold = std::max(threshold, parse_duration(event["value"].text(kMaxShownName)).value_or(0));
  }
}

void SpanReader::Part::add(const consumer::Type& type, ByteSpan body, const SpanRequest& request,
                           const ThreadNamer& namer) {
  const auto index = static_cast<uint32_t>(chunk.metadata().index_of(type));
  const Kind& kind = kinds[index];
  const Datum whole(chunk, type, body);
  std::optional<std::string> text = request.describe ? request.describe(whole) : std::string();
  const bool is_half = kind.role == SpanRole::kStart || kind.role == SpanRole::kDone;
  if (!text && !is_half) return;
  const auto [start, duration, thread] = kind.fields->find(body);
  const auto [place, is_new] =
      thread_places.try_emplace(thread.number(), static_cast<uint32_t>(threads.size()));
  if (is_new) threads.push_back(namer.identify(thread.field != nullptr ? Datum(chunk, thread) : Datum()));
  const Nanos length =
      std::clamp<Nanos>(chunk.clock().span(static_cast<int64_t>(duration.number())), 0, 10'000 * kDay);
  events.push_back({{chunk.clock().instant(static_cast<int64_t>(start.number())), length, index,
                     place->second, text.value_or(""), kind.role == SpanRole::kInstant},
                    text.has_value(),
                    static_cast<uint32_t>(keys.size())});
  // Without fields, a pair is on one thread.
  if (is_half)
    keys.push_back(own_fields(type).empty() ? std::to_string(threads[place->second].id)
                                            : text_of_field(whole[own_fields(type)[0].name]));
}

Result<consumer::Merge> SpanReader::read(const consumer::Chunk& chunk) {
  const consumer::Metadata& metadata = chunk.metadata();
  const auto part = std::make_shared<Part>(Part{chunk});
  bool has_any = false;
  for (const consumer::Type& type : metadata.types()) {
    Part::Kind& kind = part->kinds.emplace_back();
    if (!type.is_event) continue;
    std::tie(kind.name, kind.role) = role_of(type, metadata);
    if (!is_wanted(kind.name, request_.types) || (kind.role == SpanRole::kInstant && !request_.with_instants))
      continue;
    kind.fields = {&type, {"startTime", "duration", thread_field(type)}};
    has_any = true;
  }
  if (has_any) {
    const std::array notes{metadata.find("jdk.DataLoss"), metadata.find("nfr.EventsThrottled"),
                           metadata.find("jdk.ActiveSetting")};
    ChunkFilter filter(request_.filter, chunk);
    const ThreadNamer namer(chunk);
    chunk.for_each_event([&](const consumer::Type& type, ByteSpan body) {
      if (std::ranges::find(notes, &type) != notes.end()) part->read_note(Datum(chunk, type, body));
      if (part->kinds[metadata.index_of(type)].fields && filter.accepts(type, body))
        part->add(type, body, request_, namer);
    });
    if (!filter.status()) return filter.status().error();
    std::stable_sort(
        part->events.begin(), part->events.end(),
        [](const Part::Event& left, const Part::Event& right) { return left.span.end() < right.span.end(); });
  }
  return consumer::Merge([this, part] {
    merge(*part);
    return Status();
  });
}

uint32_t SpanReader::place_type(const std::string& name) {
  const auto known = std::ranges::find(types_, name, &Type::name);
  const auto place = static_cast<uint32_t>(known - types_.begin());
  if (known == types_.end()) types_.push_back({name});
  return place;
}

void SpanReader::merge(Part& part) {
  lost_events_ = saturating_add(lost_events_, part.lost_events);
  std::vector<uint32_t> type_places;
  for (const Part::Kind& kind : part.kinds) {
    if (kind.role != SpanRole::kNone && kind.role != SpanRole::kInstant) known_names_.insert(kind.name);
    type_places.push_back(kind.fields ? place_type(kind.name) : 0);
    if (!kind.fields) continue;
    Type& type = types_[type_places.back()];
    type.threshold = std::max(type.threshold, kind.role == SpanRole::kWhole ? kind.notes.threshold : 0);
    type.throttled += kind.notes.throttled;
  }
  std::vector<uint32_t> places;
  for (const ThreadIdentity& thread : part.threads) {
    const auto [entry, is_new] =
        thread_places_.try_emplace(thread.key(), static_cast<uint32_t>(threads_.size()));
    if (is_new) threads_.push_back(thread);
    places.push_back(entry->second);
  }
  for (auto& [span, is_described, key] : part.events) {
    const SpanRole role = part.kinds[span.type].role;
    span.type = type_places[span.type];
    span.thread = places[span.thread];
    if (role == SpanRole::kStart || role == SpanRole::kDone) {
      const std::tuple identity(span.type, threads_[span.thread].process_id, part.keys[key]);
      const auto begun = begun_.find(identity);
      // A start counts as unpaired until its end comes.
      if (role == SpanRole::kStart)
        begun_[identity] = {span.start, is_described ? std::optional(span.text) : std::nullopt};
      if (role == SpanRole::kStart || begun == begun_.end()) {
        types_[span.type].unpaired++;
        continue;
      }
      types_[span.type].unpaired--;
      const Begun first = std::move(begun_.extract(begun).mapped());
      if (!first.text && !is_described) continue;
      span.duration =
          std::clamp<Nanos>(consumer::wrapping_subtract(span.end(), first.start), 0, 10'000 * kDay);
      span.start = first.start;
      if (first.text && (!first.text->empty() || !is_described)) span.text = *first.text;
    }
    sink_(span);
  }
}

}  // namespace nfr::analysis
