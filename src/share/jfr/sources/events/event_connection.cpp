#include "jfr/sources/events/event_connection.hpp"

#include <fmt/format.h>

#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"
#include "utilities/unicode.hpp"
#include "utilities/units.hpp"

namespace nfr::jfr {
namespace {

// Valid UTF-8, which every reader then shows alike. One that was cut ends in an ellipsis.
void put_application_string(std::string& out, std::string_view text, bool was_cut) {
  if (!was_cut && std::ranges::all_of(text, [](char letter) { return (letter & 0x80) == 0; }))
    return put_value(out, text);
  std::string valid;
  while (!text.empty()) {
    const Character next = first_character(text);
    text.remove_prefix(next.length);
    if (next.is_valid || !was_cut || !text.empty()) append_utf8(valid, next.code);
  }
  put_value(out, std::string_view(was_cut ? valid += "…" : valid));
}

bool put_application_values(std::string& out, std::span<const FieldKind> kinds, ByteReader& in) {
  for (const FieldKind kind : kinds) {
    const auto word = in.native<uint64_t>();
    if (kind == FieldKind::kString && word == EventRecord::kNullString) {
      out.push_back(0);
    } else if (kind == FieldKind::kString) {
      const auto length = static_cast<uint32_t>(word);
      if (length > EventRecord::kMaxStringLength) return false;
      const std::string_view padded = as_text(in.bytes(align_up(length, sizeof word)));
      put_application_string(out, padded.substr(0, length), (word & EventRecord::kWasCut) != 0);
    } else if (kind == FieldKind::kDouble || kind == FieldKind::kPercentage) {
      put_value(out, std::bit_cast<double>(word));
    } else if (kind == FieldKind::kBool) {
      put_value(out, word != 0 && static_cast<int64_t>(word) != kMissing);
    } else {
      put_varint(out, word);
    }
  }
  return in.ok();
}

void write_settings(ChunkWriter& writer, const ApplicationType& type, Nanos now) {
  const EventTypeSettings& settings = type.settings;
  const auto write = [&](std::string_view name, const std::string& value) {
    writer.write(now, events::ActiveSetting{static_cast<int64_t>(type.id), name, value});
  };
  write("enabled", settings.is_enabled ? "true" : "false");
  write("stackTrace", settings.has_stack ? "true" : "false");
  write("threshold", exact_duration(std::max<Nanos>(settings.threshold, 0)));
  write("throttle", settings.throttle_count == 0 ? "off"
                                                 : fmt::format("{}/{}", settings.throttle_count,
                                                               exact_duration(settings.throttle_window, "")));
}

struct EventHead {
  Nanos start;
  Nanos end;
  PoolKey thread;
  PoolKey stack;
};

void write_event(ChunkWriter& writer, ApplicationType& type, const EventHead& head, std::string_view values) {
  if (!std::exchange(type.has_written_settings.in(writer), true))
    write_settings(writer, type, os::monotonic_time());
  std::string& body = writer.begin_event(type.id, head.start);
  if (!type.is_instant) put_value(body, head.end - head.start);
  put_value(body, head.thread);
  put_value(body, head.stack);
  body += values;
  writer.end_application_event();
}

}  // namespace

EventConnection::EventConnection(std::unique_ptr<os::SharedEventMemory> memory, EventReader reader,
                                 ProcessId process, EventContext& context, Pipeline& pipeline)
    : memory_(std::move(memory)),
      reader_(std::move(reader)),
      context_(context),
      has_own_ids_(os::id_from_inside(process) != process) {
  if (reader_.memory().uses_cycle_counter != 0) clock_.emplace();
  unfollowed_.program.name = os::describe_process(process).value_or({}).name;
  // Now, since the process may have ended when its first stack is read.
  RecordedProcess* followed = pipeline.processes.find(process);
  (followed != nullptr ? *followed : unfollowed_).address_space.refresh(process, pipeline.modules);
  if (followed != nullptr) unfollowed_.address_space = followed->address_space;
}

void EventConnection::set_switch(uint32_t index) {
  if (ApplicationType* type = types_[index]) {
    type->settings = context_.rules.resolve(type->name, type->defaults);
    reader_.memory().switches[index].set(type->settings,
                                         clock_ ? clock_->ticks_per_millisecond() : kMillisecond);
  } else if (is_settled_[index]) {
    reader_.memory().switches[index].flags = 0;
  }
}

void EventConnection::apply_rules() {
  if (!has_turn_) return;
  EventMemory& memory = reader_.memory();
  memory.ticks_per_millisecond = clock_ ? clock_->ticks_per_millisecond() : kMillisecond;
  std::copy_n(context_.rules.rules, context_.rules.count, memory.rules.rules);
  memory.rules.count = context_.rules.count;
  memory.rules.recordings = context_.rules.recordings;
  for (uint32_t index = 0; index < types_.size(); index++) set_switch(index);
  // Or a pause in recording would look to the program like the recorder's death.
  if (memory.heartbeat != 0) memory.heartbeat = os::monotonic_time();
}

bool EventConnection::take_turn(Pipeline& pipeline, Nanos now) {
  const EventReader::Turn turn = reader_.take_turn(context_.token, now);
  has_turn_ = turn != EventReader::Turn::kAnothers;
  if (!has_turn_ && context_.rules.recordings > 0 && !std::exchange(has_told_of_other_reader_, true))
    pipeline.losses.write_problem(
        now, fmt::format("the application events of {} go to another recorder", unfollowed_.program.name));
  if (!has_turn_) return false;
  if (reader_.memory().has_given_up.exchange(0) != 0)
    pipeline.losses.write_problem(
        now, "the recorder stood still for so long that the program turned its events off meanwhile");
  if (turn == EventReader::Turn::kNewlyOurs) apply_rules();
  learn_types(pipeline);
  // Last, since a program that has just begun waits for it.
  reader_.memory().heartbeat = now;
  return true;
}

void EventConnection::learn_types(Pipeline& pipeline) {
  types_.resize(std::max<size_t>(types_.size(), reader_.type_count()));
  is_settled_.resize(types_.size());
  for (uint32_t index = 0; index < types_.size(); index++) {
    const std::string definition = is_settled_[index] ? "" : reader_.definition_of(index);
    if (definition.empty()) continue;
    const Result<ApplicationType*> type = context_.types.define(definition);
    if (!type) pipeline.losses.write_problem(now_, "a type of event is left out: " + type.error().message);
    types_[index] = type.value_or(nullptr);
    is_settled_[index] = true;
    set_switch(index);
  }
}

size_t EventConnection::drain(Pipeline& pipeline, size_t budget, bool with_housekeeping) {
  now_ = os::monotonic_time();
  if (!take_turn(pipeline, now_)) return 0;
  if (clock_) clock_->adjust();
  const auto has_ended = [&](ProcessId process) {
    const auto outer = outer_ids_.find(process);
    if (!with_housekeeping || (has_own_ids_ && outer == outer_ids_.end())) return false;
    return !os::cpu_clock(has_own_ids_ ? outer->second : process);
  };
  const size_t done = reader_.drain(
      {has_ended, [&](const auto& writer, ByteSpan records) { write_records(writer, records, pipeline); }},
      budget);
  report_losses(pipeline, with_housekeeping);
  return done;
}

void EventConnection::report_losses(Pipeline& pipeline, bool with_housekeeping) {
  const EventReader::Loss loss = reader_.take_loss();
  if (loss.events > 0 || loss.bytes > 0)
    pipeline.losses.write_loss(now_, {loss.bytes, 0, loss.events},
                               "the program's events found no room, or one interrupted another");
  if (loss.is_damaged || refused_.bytes > 0) {
    pipeline.losses.write_loss(now_, {std::max<uint64_t>(refused_.bytes, 1), 0, refused_.events},
                               "the program overwrote the memory of its events");
    apply_rules();
  }
  refused_ = {};
  for (uint32_t index = 0; index < types_.size() && with_housekeeping; index++) {
    std::atomic<uint64_t>& throttled = reader_.memory().switches[index].throttled;
    if (types_[index] != nullptr && throttled != 0)
      context_.writer.write(
          now_, events::EventsThrottled{types_[index]->name, static_cast<int64_t>(throttled.exchange(0))});
  }
}

// The recorder's id for one of a container's, or that itself if it is not known.
int64_t EventConnection::outer_id(int64_t inner, const std::function<std::vector<int64_t>()>& candidates) {
  constexpr size_t kMaxKept = 100'000;
  if (!has_own_ids_) return inner;
  const auto known = outer_ids_.find(inner);
  if (known != outer_ids_.end() && os::id_from_inside(known->second) == inner) return known->second;
  if (outer_ids_.size() > kMaxKept) outer_ids_.clear();
  for (const int64_t id : candidates()) outer_ids_[os::id_from_inside(id)] = id;
  return outer_ids_.try_emplace(inner, inner).first->second;
}

EventConnection::Author EventConnection::find_author(const EventReader::Writer& writer, Pipeline& pipeline) {
  const auto keys_of = [](const auto& map) {
    std::vector<int64_t> keys;
    keys.reserve(map.size());
    for (const auto& entry : map) keys.push_back(entry.first);
    return keys;
  };
  unfollowed_.id = outer_id(writer.process, [&] { return keys_of(pipeline.processes.all()); });
  RecordedProcess* followed = pipeline.processes.find(unfollowed_.id);
  RecordedProcess& process = followed != nullptr ? *followed : unfollowed_;
  // An agent has had its threads looked up, also those that have ended since.
  const ThreadId id = process.has_agent ? process.thread_ids.outer(writer.thread)
                                        : outer_id(writer.thread, [&] { return keys_of(process.threads); });
  if (const auto thread = process.threads.find(id); thread != process.threads.end())
    return {&process, thread->second.label, writer.thread};
  return {&process,
          std::make_shared<ThreadLabel>(std::string(writer.name), id, process.program.name, process.id),
          writer.thread};
}

void EventConnection::write_records(const EventReader::Writer& writer, ByteSpan records, Pipeline& pipeline) {
  // Nothing is being recorded.
  if (context_.settings.application().empty()) return;
  now_ = os::monotonic_time();
  const Author author = find_author(writer, pipeline);
  while (!records.empty()) {
    const auto record = ByteReader(records).native<EventRecord>();
    const bool fits = record.size >= sizeof record && record.size <= records.size();
    const size_t size = fits ? record.size : records.size();
    if (fits && (record.type >= types_.size() || !is_settled_[record.type])) learn_types(pipeline);
    if (!fits || !write_record(record, ByteReader(records.subspan(sizeof record, size - sizeof record)),
                               author, pipeline))
      refused_ = {refused_.bytes + size, 0, refused_.events + 1};
    records = records.subspan(size);
  }
}

bool EventConnection::write_record(const EventRecord& record, ByteReader in, const Author& author,
                                   Pipeline& pipeline) {
  ApplicationType* type = record.type < types_.size() ? types_[record.type] : nullptr;
  values_.clear();
  if (type == nullptr || !put_application_values(values_, type->kinds, in)) return false;
  const auto time_of = [&](uint64_t ticks) {
    return std::clamp<Nanos>(clock_ ? clock_->time_of(ticks) : static_cast<Nanos>(ticks), 0, now_);
  };
  const Nanos end = time_of(record.end);
  const Nanos start = std::min(time_of(record.start), end);
  if (end < context_.recording_since) return true;

  context_.events_written++;
  type->longest = std::max(type->longest, end - start);
  ChunkWriter& writer = context_.writer;
  if ((record.flags & EventRecord::kHasStack) == 0) {
    write_event(writer, *type, {start, end, author.thread->key(writer), PoolKey::kNull}, values_);
    return true;
  }
  const bool has_chain =
      pipeline.take_event_chain && pipeline.resolver.interpreters().of(*author.process).loaded.is_readable();
  const std::optional<Chain> chain =
      has_chain ? pipeline.take_event_chain(author.process->id, author.inner_thread, record.end)
                : std::nullopt;
  pipeline.stacks.with_keys(
      resolve_stack(in, end, author, chain ? &*chain : nullptr, pipeline), LeafPlace::kInStack,
      [&writer, type, start, end, thread = author.thread, values = values_](const Stack&,
                                                                            const StackKeys& keys) {
        write_event(writer, *type, {start, end, thread->key(writer), keys.stack}, values);
      });
  return true;
}

StackId EventConnection::resolve_stack(ByteReader in, Nanos time, const Author& author, const Chain* chain,
                                       Pipeline& pipeline) {
  const auto head = in.native<EventStack>();
  StackSample sample{{static_cast<Address>(head.pc)}, static_cast<Address>(head.stack_pointer), in.rest()};
  sample.top.registers[kCpuAbi.frame_pointer] = static_cast<Address>(head.frame_pointer);
  if (kCpuAbi.stack_pointer != kCpuAbi.frame_pointer)
    sample.top.registers[kCpuAbi.stack_pointer] = sample.stack_address;
  RecordedProcess& process = time >= author.process->program_started ? *author.process : unfollowed_;
  StackId stack = pipeline.resolver.resolve(
      {.process = process, .time = time, .stack = sample, .starts_in_agent = true, .chain = chain});
  const std::pair modules(process.order, process.address_space.version());
  if (&process != &unfollowed_ && std::exchange(modules_copied_, modules) != modules)
    unfollowed_.address_space = process.address_space;
  return stack;
}

}  // namespace nfr::jfr
