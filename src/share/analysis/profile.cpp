#include "analysis/profile.hpp"

#include <numeric>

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

// Reads one chunk's events, and holds back what they say until it is the chunk's turn.
class ChunkProfile {
 public:
  ChunkProfile(const Chunk& chunk, const ProfileRequest& request)
      : chunk_(chunk),
        measure_(request.measure),
        detail_(request.detail),
        filter_(request.filter, chunk),
        decoder_(chunk) {
    for (const Type* type : choose_types(chunk, info_of(measure_).events)) {
      std::string_view weight = is_timed_ ? "duration" : "";
      for (const std::string_view name : split(info_of(measure_).weights, "|")) {
        if (weight.empty() && type->field(name) != nullptr) weight = name;
      }
      const consumer::LeafPlaceField leaf =
          wants_addresses_ ? consumer::LeafPlaceField::of(*type) : consumer::LeafPlaceField();
      sample_types_.push_back({type,
                               {type, {"stackTrace", weight, "startTime", leaf.name}},
                               {type, {thread_field(*type)}},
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
    if (sink) sink(samples_);

    Losses& losses = profile.losses;
    losses.unsampled_cpu = saturating_add(losses.unsampled_cpu, losses_.unsampled_cpu);
    for (UnsampledProgram& program : losses_.unsampled_programs)
      add_unsampled(losses.unsampled_programs, std::move(program));
    losses.lost_samples = saturating_add(losses.lost_samples, losses_.lost_samples);
    losses.lost_events = saturating_add(losses.lost_events, losses_.lost_events);
    losses.lost_bytes = saturating_add(losses.lost_bytes, losses_.lost_bytes);
    losses.truncated_stacks += losses_.truncated_stacks;
    if (losses.reasons.size() < kMaxReasons) losses.reasons.merge(losses_.reasons);
    if (!source_.empty()) profile.source = printable(source_);

    const auto add_time = [&](Nanos& sum, uint64_t count) {
      sum = saturating_add(sum, saturating_multiply(amount_of(count), samples_.interval));
    };
    const uint64_t filtered = (filtered_ + unit() / 2) / unit();
    profile.filtered_samples += filtered;
    add_time(profile.filtered_time, filtered);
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
    consumer::FieldPicker<1> thread;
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

  // The weight of one count.
  uint64_t unit() const { return is_timed_ ? std::max(samples_.interval, kMillisecond) : 1; }

  void read_sample(const SampleType& sample, ByteSpan body) {
    ByteReader in(body);
    const auto [stack, amount, ticks, leaf] = sample.fields.numbers(in);
    // So that no sum overflows.
    constexpr int64_t kMaxWeight = int64_t{1} << 48;
    const int64_t whole = sample.fields.field(1) != nullptr ? std::min(amount_of(amount), kMaxWeight) : 1;
    int64_t weight = filter_.accepts(*sample.type, body) ? whole : 0;
    if (is_timed_ && weight > 0)
      weight = filter_.overlap(chunk_.clock().instant(static_cast<int64_t>(ticks)), weight);
    filtered_ += static_cast<uint64_t>(whole - weight);
    if (weight == 0) return;
    const uint64_t leaf_place = sample.leaf.place_in(leaf);
    const auto [place, is_new] = places_.try_emplace(stack ^ leaf_place << 32, weights_.size());
    if (is_new) weights_.push_back({stack, leaf_place});
    weights_[place->second].weight += static_cast<uint64_t>(weight);
    if (!namer_) return;
    const Nanos time = chunk_.clock().instant(static_cast<int64_t>(ticks));
    samples_.samples.push_back({is_timed_ ? filter_.first_moment(time) : time, is_timed_ ? weight : 0,
                                static_cast<uint64_t>(weight), static_cast<uint32_t>(place->second),
                                place_thread(sample.thread.find(body)[0])});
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
    if (event.type() == setting_type_ && !sample_types_.empty() &&
        static_cast<uint64_t>(event["id"].integer()) == sample_types_[0].type->id &&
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
  const Detail detail_;
  std::optional<ThreadNamer> namer_;
  consumer::KeyMap<uint32_t> threads_;
  ChunkFilter filter_;
  StackDecoder decoder_;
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
  const bool is_timed_ = info_of(measure_).has_durations && is_own_recording(chunk_);

  // In the order of their first samples, and each one's place there.
  std::vector<StackWeight> weights_;
  consumer::KeyMap<size_t> places_;
  uint64_t filtered_ = 0;
  uint64_t count_ = 0;
  ChunkSamples samples_;
  Losses losses_;
  std::string source_;
};

}  // namespace

Result<consumer::Merge> Profile::read(const Chunk& chunk, SampleVisitor sink) {
  const auto part = std::make_shared<ChunkProfile>(chunk, request);
  if (const Status read = part->read(); !read) return read.error();
  return consumer::Merge([this, part, sink = std::move(sink)] {
    part->merge(*this, sink);
    return Status();
  });
}

std::string why_empty(const Profile& profile) {
  if (profile.filtered_samples > 0) return "No sample passes the filters.";
  return std::string(profile.measure().why_empty);
}

}  // namespace nfr::analysis
