#include "analysis/profile.hpp"

#include <numeric>

#include "analysis/event_settings.hpp"
#include "analysis/saturating.hpp"
#include "analysis/selection.hpp"
#include "analysis/unnamed_tally.hpp"
#include "analysis/well_known.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::analysis {
namespace {

using consumer::Chunk;
using consumer::Datum;
using consumer::Type;

constexpr size_t kMaxReasons = 8;
constexpr size_t kMaxReasonLength = 200;
constexpr size_t kMaxSettingLength = 64;

int64_t amount_of(uint64_t number) { return std::max<int64_t>(static_cast<int64_t>(number), 0); }

std::string label_of_root(Root root, const ThreadIdentity& thread) {
  const auto or_none = [](const std::string& label, std::string_view what) {
    return label.empty() ? "[no " + std::string(what) + ']' : label;
  };
  if (root == Root::kProcess) return or_none(thread.process_label(), "process");
  if (root == Root::kThread) return or_none(thread.label(), "thread");
  const PlacementPart& part = kPlacementParts[static_cast<size_t>(root) - static_cast<size_t>(Root::kCgroup)];
  return or_none(part.of(thread.placement), part.name);
}

// Gives each stack its process, thread or place as the outermost frame.
ChunkSamples with_roots(const ChunkSamples& plain, Profile& profile) {
  std::vector<FunctionId> roots;
  for (const ThreadIdentity& thread : plain.threads) {
    roots.push_back(
        profile.functions.intern({label_of_root(profile.request.root, thread), "", Function::Kind::kRoot}));
    if (profile.request.root == Root::kProcess && !thread.process_title.empty())
      roots.back() = profile.titled_roots.try_emplace({thread.process_id, thread.process_name}, roots.back())
                         .first->second;
  }
  ChunkSamples rooted{.threads = plain.threads, .blocks = plain.blocks, .interval = plain.interval};
  std::map<std::pair<uint32_t, FunctionId>, uint32_t> places;
  for (ChunkSamples::Sample sample : plain.samples) {
    const auto [place, is_new] =
        places.try_emplace({sample.stack, roots[sample.thread]}, static_cast<uint32_t>(places.size()));
    if (const ChunkSamples::Stack& stack = plain.stacks[sample.stack]; is_new) {
      rooted.stacks.push_back({rooted.frames.size(), stack.size + 1});
      const auto copy = [&](const auto& from, auto& to) {
        if (from.empty()) return;
        std::ranges::copy(std::span(from).subspan(stack.start, stack.size), std::back_inserter(to));
        to.emplace_back();
      };
      copy(plain.frames, rooted.frames);
      copy(plain.details, rooted.details);
      copy(plain.addresses, rooted.addresses);
      rooted.frames.back() = roots[sample.thread];
    }
    sample.stack = place->second;
    rooted.stacks[sample.stack].count += sample.count;
    if (profile.request.detail >= Detail::kSamples) rooted.samples.push_back(sample);
  }
  return rooted;
}

void deliver(const ChunkSamples& samples, Profile& profile, const SampleVisitor& sink) {
  if (!sink) return;
  profile.request.root == Root::kNothing ? sink(samples) : sink(with_roots(samples, profile));
}

// Reads one chunk's events, and holds back what they say until it is the chunk's turn.
class ChunkProfile {
 public:
  ChunkProfile(const Chunk& chunk, const ProfileRequest& request)
      : chunk_(chunk),
        measure_(request.measure),
        filter_(request.filter, chunk),
        decoder_(chunk, request.filter.shows_native),
        // Where an interpreted function is, is part of what names it.
        detail_(std::max(request.detail, request.root != Root::kNothing ? Detail::kSamples
                                         : decoder_.has_interpreters()  ? Detail::kFrames
                                                                        : Detail::kStacks)) {
    if (measure_ != Measure::kCpu) read_settings();
    if (info_of(measure_).counts_bytes())
      find_heap_problems(chunk, request.filter, losses_.unseen_allocators);
    for (const Type* type : choose_types(chunk, measure_ == Measure::kLive ? "" : info_of(measure_).events)) {
      std::string_view weight = is_timed_ ? "duration" : "";
      for (const std::string_view name : split(info_of(measure_).weights, "|")) {
        if (weight.empty() && type->field(name) != nullptr) weight = name;
      }
      const consumer::LeafPlaceField leaf =
          wants_addresses_ ? consumer::LeafPlaceField::of(*type) : consumer::LeafPlaceField();
      sample_types_.push_back({type,
                               {type, {"stackTrace", weight, "startTime", leaf.name}},
                               {type, {thread_field(*type), "objectClass"}},
                               leaf});
    }
    if (detail_ >= Detail::kSamples) namer_.emplace(chunk);
    if (decoder_.stack_type() != nullptr)
      places_.reserve(chunk.constants().pool(*decoder_.stack_type()).size());
  }

  Status read() {
    chunk_.for_each_event([this](const Type& type, ByteSpan body) {
      for (const SampleType& sample : sample_types_) {
        if (sample.type == &type) return read_sample(sample, body);
      }
      if (&type == source_type_ || &type == unsampled_type_ || &type == loss_type_ || &type == notice_type_ ||
          &type == setting_type_)
        read_other(Datum(chunk_, type, body));
      if (&type == unnamed_.library_type()) unnamed_.add_library(body);
      if (&type == addresses_.event_type() && wants_addresses_) addresses_.add_event(body);
    });
    return filter_.status() ? decode_stacks() : filter_.status();
  }

  void merge(Profile& profile, const SampleVisitor& sink) {
    if (detail_ >= Detail::kFrames) number_sources(profile.sources);
    for (UnnamedCode& code : unnamed_.by_module(decoder_))
      add_unnamed(profile.losses.unnamed, std::move(code));
    std::vector<FunctionId> ids;
    for (Function& function : decoder_.functions())
      ids.push_back(profile.functions.intern(std::move(function)));
    for (FunctionId& frame : samples_.frames) frame = ids[frame];
    deliver(samples_, profile, sink);

    Losses& losses = profile.losses;
    losses.unsampled_cpu = saturating_add(losses.unsampled_cpu, losses_.unsampled_cpu);
    for (UnsampledProgram& program : losses_.unsampled_programs)
      add_unsampled(losses.unsampled_programs, std::move(program));
    losses.lost_samples = saturating_add(losses.lost_samples, losses_.lost_samples);
    losses.lost_events = saturating_add(losses.lost_events, losses_.lost_events);
    losses.lost_bytes = saturating_add(losses.lost_bytes, losses_.lost_bytes);
    losses.truncated_stacks += losses_.truncated_stacks;
    if (losses.reasons.size() < kMaxReasons) losses.reasons.merge(losses_.reasons);
    losses.unseen_allocators.merge(losses_.unseen_allocators);
    profile.coverage.add(chunk_, profile.request.filter);
    profile.was_enabled |= is_enabled_;
    for (const MeasureInfo& row : kMeasures) {
      if (!choose_types(chunk_, row.events).empty()) profile.available.insert(row.measure);
    }
    profile.is_own |= is_own_recording(chunk_);
    profile.observations += observations_;
    if (!source_.empty()) profile.source = printable(source_);

    const auto add_time = [&](Nanos& sum, uint64_t count) {
      sum = saturating_add(sum, saturating_multiply(amount_of(count), samples_.interval));
    };
    const uint64_t filtered = (filtered_ + unit() / 2) / unit();
    profile.filtered_samples += filtered;
    add_time(profile.filtered_time, filtered);
    if (profile.samples == 0) profile.interval = samples_.interval;
    if (count_ == 0) return;
    if (profile.samples > 0 && profile.interval != samples_.interval) profile.interval_varies = true;
    profile.samples += count_;
    profile.interval = samples_.interval;
    add_time(profile.sampled_time, count_);
  }

 private:
  struct SampleType {
    const Type* type;
    consumer::FieldPicker<4> fields;
    consumer::FieldPicker<2> thread_and_class;
    consumer::LeafPlaceField leaf;
  };

  struct StackWeight {
    uint64_t key;
    uint64_t leaf_place;
    uint64_t weight = 0;
  };

  void number_sources(SourceTable& sources) {
    std::vector<uint32_t> ids;
    for (FunctionId id = 0; id < decoder_.functions().size(); id++)
      ids.push_back(sources.intern(decoder_.source_of(id)));
    for (size_t at = 0; at < samples_.frames.size(); at++)
      samples_.details[at].source = ids[samples_.frames[at]];
  }

  void read_settings() {
    const EventSettings settings(chunk_);
    // The snapshots of the heap are always on, and empty without allocation samples.
    is_enabled_ =
        settings.is_enabled(info_of(measure_ == Measure::kLive ? Measure::kAllocation : measure_).events);
    if (measure_ == Measure::kLocks) sampled_wait_ = settings.sampled_wait();
    if (measure_ != Measure::kWall || chunk_.metadata().find("profiler.WallClockSample") == nullptr) return;
    for (const std::string_view name : {"interval", "wall"}) {
      if (const auto period = parse_number<Nanos>(settings.value("jdk.ExecutionSample", name)); period > 0)
        batch_period_ = std::min(*period, kHour);
    }
  }

  // The weight of one count.
  uint64_t unit() const {
    return is_timed_ && info_of(measure_).counts_samples() ? std::max(samples_.interval, kMillisecond) : 1;
  }

  // Over how long an event's weight is spread.
  Nanos extent_of(int64_t weight) const {
    if (is_timed_) return weight == sampled_wait_ ? 0 : weight;
    return weight > 1 ? saturating_multiply(weight, batch_period_) : 0;
  }

  void read_sample(const SampleType& sample, ByteSpan body) {
    ByteReader in(body);
    const auto [stack, amount, ticks, leaf] = sample.fields.numbers(in);
    // So that no sum overflows.
    constexpr int64_t kMaxWeight = int64_t{1} << 48;
    int64_t whole = sample.fields.field(1) != nullptr ? amount_of(amount) : 1;
    whole = std::min(is_timed_ ? chunk_.clock().span(whole) : whole, kMaxWeight);
    const Nanos extent = extent_of(whole);
    int64_t weight = filter_.accepts(*sample.type, body, extent) ? whole : 0;
    Nanos inside = 0;
    if (extent > 0 && weight > 0) {
      inside = filter_.overlap(chunk_.clock().instant(static_cast<int64_t>(ticks)), extent);
      weight =
          is_timed_ ? inside : std::min(saturating_add(inside, batch_period_ / 2) / batch_period_, whole);
    }
    filtered_ += static_cast<uint64_t>(whole - weight);
    if (weight == 0) return;
    observations_++;
    const uint64_t leaf_place = sample.leaf.place_in(leaf);
    const auto [place, is_new] = places_.try_emplace(stack ^ leaf_place << 32, weights_.size());
    if (is_new) weights_.push_back({stack, leaf_place});
    weights_[place->second].weight += static_cast<uint64_t>(weight);
    if (!namer_) return;
    const Nanos time = chunk_.clock().instant(static_cast<int64_t>(ticks));
    const auto [thread, object_class] = sample.thread_and_class.find(body);
    samples_.samples.push_back({extent > 0 ? filter_.first_moment(time) : time, inside,
                                static_cast<uint64_t>(weight), static_cast<uint32_t>(place->second),
                                place_thread(thread)});
    if (detail_ == Detail::kAddresses && measure_ == Measure::kAllocation)
      samples_.blocks.push_back(static_cast<double>(weight) * blocks_per_byte(object_class));
  }

  // nfr names the class KIND[SIZE].
  double blocks_per_byte(const consumer::Value& object_class) {
    const auto [entry, is_new] = blocks_per_byte_.try_emplace(object_class.number());
    if (is_new && object_class.field != nullptr) {
      const std::string name = Datum(chunk_, object_class)["name"].text(kMaxSettingLength);
      const std::vector<std::string_view> parts = split(name, "[]");
      if (const auto size = parts.size() == 2 ? parse_number<uint64_t>(parts[1]) : std::nullopt)
        entry.value() = 1 / static_cast<double>(std::max<uint64_t>(*size, 1));
    }
    return entry->second;
  }

  uint32_t place_thread(const consumer::Value& thread) {
    const auto [place, is_new] =
        threads_.try_emplace(thread.number(), static_cast<uint32_t>(samples_.threads.size()));
    if (is_new)
      samples_.threads.push_back(namer_->identify(thread.field != nullptr ? Datum(chunk_, thread) : Datum()));
    return place->second;
  }

  void read_other(const Datum& event) {
    if (event.type() == source_type_) source_ = event["source"].text(kMaxSettingLength);
    if (event.type() == unsampled_type_ && measure_ == Measure::kCpu) read_unsampled(event);
    if (event.type() == loss_type_) read_loss(event);
    if (event.type() == notice_type_) add_reason(event["text"]);
    if (event.type() == setting_type_ && periodic_type_ != nullptr &&
        static_cast<uint64_t>(event["id"].integer()) == periodic_type_->id &&
        event["name"].text(kMaxSettingLength) == "period") {
      samples_.interval = parse_duration(event["value"].text(kMaxSettingLength)).value_or(samples_.interval);
    }
  }

  void read_unsampled(const Datum& event) {
    const Nanos cpu = event["cpuTime"].integer();
    losses_.unsampled_cpu = saturating_add(losses_.unsampled_cpu, cpu);
    add_unsampled(losses_.unsampled_programs,
                  {event["program"].text(kMaxReasonLength), cpu, event["cause"].text(kMaxReasonLength)});
  }

  void read_loss(const Datum& event) {
    const int64_t samples = std::max<int64_t>(event["samples"].integer(), 0);
    const int64_t bytes = std::max<int64_t>(event["amount"].integer(), 0);
    const int64_t events = std::max<int64_t>(event["events"].integer(), 0);

    losses_.lost_events = saturating_add(losses_.lost_events, events);
    losses_.lost_samples = saturating_add(losses_.lost_samples, samples);
    if (samples == 0 && events == 0) losses_.lost_bytes = saturating_add(losses_.lost_bytes, bytes);
    add_reason(event["reason"]);
  }

  void add_reason(const Datum& reason) {
    if (losses_.reasons.size() == kMaxReasons) return;
    if (std::string text = reason.text(kMaxReasonLength); !text.empty())
      losses_.reasons.insert(std::move(text));
  }

  // The parts of a stack that its addresses set apart stay together, so that they add up to what it would
  // get.
  std::vector<size_t> order_of_rounding() const {
    std::vector<size_t> order(weights_.size());
    std::iota(order.begin(), order.end(), 0);
    if (!wants_addresses_ || !is_timed_) return order;
    consumer::KeyMap<size_t> firsts;
    for (const size_t place : order) firsts.try_emplace(weights_[place].key, place);
    std::sort(order.begin(), order.end(), [&](size_t left, size_t right) {
      return firsts[weights_[left].key] < firsts[weights_[right].key];
    });
    return order;
  }

  Status decode_stacks() {
    std::vector<FunctionId>& frames = samples_.frames;
    // What is left of a period goes to the next stack, so that many short waits still add up.
    const uint64_t period = unit();
    uint64_t carried = period / 2;
    std::vector<uint64_t> carried_into(weights_.size());
    samples_.stacks.resize(weights_.size());
    // Growing them step by step would touch twice the memory.
    size_t expected = 0;
    for (const StackWeight& stack : weights_) expected += decoder_.depth_of(stack.key) + 1;
    frames.reserve(expected);
    if (detail_ >= Detail::kFrames) samples_.details.reserve(expected);
    std::vector<FrameDetail>* details = detail_ >= Detail::kFrames ? &samples_.details : nullptr;
    for (const size_t place : order_of_rounding()) {
      const auto [key, leaf_place, weight] = weights_[place];
      carried_into[place] = carried;
      const uint64_t count = (carried + weight) / period;
      carried = (carried + weight) % period;
      const size_t start = frames.size();
      const Result<bool> is_truncated = decoder_.decode(key, frames, details);
      if (!is_truncated) return is_truncated.error();
      if (*is_truncated) losses_.truncated_stacks += count;
      if (frames.size() == start) {
        frames.push_back(FunctionTable::kNoStack);
      } else if (*is_truncated) {
        frames.push_back(FunctionTable::kTruncated);
      }
      if (details != nullptr) details->resize(frames.size());
      if (wants_addresses_) decoder_.decode_addresses(key, leaf_place, addresses_, samples_.addresses);
      if (detail_ == Detail::kAddresses) samples_.addresses.resize(frames.size());
      samples_.stacks[place] = {start, frames.size() - start, count};
      unnamed_.add(std::span(frames).subspan(start), decoder_.functions(), count);
      count_ += count;
    }
    for (ChunkSamples::Sample& sample : samples_.samples) {
      const uint64_t weight = carried_into[sample.stack] + sample.count;
      sample.count = weight / period;
      carried_into[sample.stack] = weight % period;
    }
    return {};
  }

  const Chunk& chunk_;
  const Measure measure_;
  std::optional<ThreadNamer> namer_;
  consumer::KeyMap<uint32_t> threads_;
  ChunkFilter filter_;
  StackDecoder decoder_;
  const Detail detail_;
  UnnamedTally unnamed_{chunk_};
  consumer::CodeAddresses addresses_{chunk_};
  const bool wants_addresses_ = detail_ == Detail::kAddresses && addresses_.event_type() != nullptr;
  std::vector<SampleType> sample_types_;
  const Type* source_type_ = chunk_.metadata().find("nfr.SampleSource");
  const Type* loss_type_ = chunk_.metadata().find("jdk.DataLoss");
  const Type* notice_type_ = chunk_.metadata().find("nfr.Notice");
  const Type* unsampled_type_ = chunk_.metadata().find("nfr.UnsampledCPU");
  // A JVM's period is no measure of time, since it samples only a few of its threads each time.
  const Type* setting_type_ =
      is_own_recording(chunk_) ? chunk_.metadata().find("jdk.ActiveSetting") : nullptr;
  const Type* periodic_type_ = info_of(measure_).counts_samples()
                                   ? chunk_.metadata().find(split(info_of(measure_).events, "|")[0])
                                   : nullptr;
  const bool is_timed_ =
      info_of(measure_).has_durations && (!info_of(measure_).counts_samples() || is_own_recording(chunk_));
  bool is_enabled_ = false;
  Nanos sampled_wait_ = -1;
  // async-profiler writes one event for many samples of a sleeping thread, which are this far apart.
  Nanos batch_period_ = 0;
  consumer::KeyMap<double> blocks_per_byte_;

  // In the order of their first samples, and each one's place there.
  std::vector<StackWeight> weights_;
  consumer::KeyMap<size_t> places_;
  uint64_t filtered_ = 0;
  uint64_t count_ = 0;
  uint64_t observations_ = 0;
  ChunkSamples samples_;
  Losses losses_;
  std::string source_;
};

}  // namespace

Status ProfileRequest::check() const {
  if (measure == Measure::kLive && (filter.picks_threads() || root == Root::kThread))
    return Error{
        "the live heap does not say which thread allocated a block, or during which event. --alloc does"};
  return {};
}

double Profile::grain() const {
  // The agent's timers fire on the kernel's tick, commonly this far apart, however many samples that makes.
  constexpr Nanos kUsualTick = 4 * kMillisecond;
  if (!measure().counts_samples() && observations > 0)
    return static_cast<double>(samples) / static_cast<double>(observations);
  if (request.measure == Measure::kCpu && source == "agent" && interval > 0)
    return std::max(1.0, static_cast<double>(kUsualTick) / static_cast<double>(interval));
  return static_cast<double>(resolution);
}

Result<consumer::Merge> Profile::read(const Chunk& chunk, SampleVisitor sink) {
  const auto part = std::make_shared<ChunkProfile>(chunk, request);
  if (const Status read = part->read(); !read) return read.error();
  return consumer::Merge([this, part, &chunk, sink = std::move(sink)] {
    part->merge(*this, sink);
    if (request.measure != Measure::kLive) return Status();
    if (!heap) heap = std::make_unique<LiveHeap>(request.filter, request.heap_history);
    return heap->add(chunk);
  });
}

ChunkSamples Profile::samples_of(const LiveHeap::Process& process, const LiveHeap::Snapshot& snapshot) {
  const StackStore& store = heap->stacks();
  ChunkSamples part{.threads = {process.thread}};
  std::map<StackId, uint32_t> places;
  for (const LiveHeap::Row& row : snapshot.rows) {
    const auto [place, is_new] = places.try_emplace(row.stack, static_cast<uint32_t>(places.size()));
    if (is_new) {
      part.stacks.push_back({part.frames.size(), store.frames_of(row.stack).size()});
      for (const Frame& frame : store.frames_of(row.stack)) {
        part.frames.push_back(functions.intern(store.functions[frame.function]));
        part.details.push_back(frame.detail);
        part.details.back().source = sources.intern(store.sources[frame.detail.source]);
      }
    }
    part.stacks[place->second].count += static_cast<uint64_t>(row.bytes);
    part.samples.push_back({snapshot.time, 0, static_cast<uint64_t>(row.bytes), place->second, 0});
    part.blocks.push_back(static_cast<double>(row.blocks));
  }
  part.addresses.resize(part.frames.size());
  return part;
}

void Profile::finish(const SampleVisitor& sink) {
  if (!heap) return;
  for (const LiveHeap::Process* process : heap->current()) {
    const LiveHeap::Snapshot& snapshot = process->snapshots.back();
    const ChunkSamples part = samples_of(*process, snapshot);
    filtered_samples += static_cast<uint64_t>(snapshot.filtered_bytes);
    for (const LiveHeap::Row& row : snapshot.rows) observations += static_cast<uint64_t>(row.samples);
    for (const ChunkSamples::Stack& stack : part.stacks) {
      samples += stack.count;
      if (part.frames_of(stack).back() == FunctionTable::kTruncated) losses.truncated_stacks += stack.count;
      const Function& leaf = functions[part.frames[stack.start]];
      if (offset_in_name(leaf.module, leaf.name))
        add_unnamed(losses.unnamed,
                    {leaf.module, "", sources[part.details[stack.start].source].build_id, stack.count});
    }
    deliver(part, *this, sink);
  }
}

}  // namespace nfr::analysis
