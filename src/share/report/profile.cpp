#include "report/profile.hpp"

#include <fmt/core.h>

#include "report/saturating.hpp"
#include "report/stack_decoder.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::report {
namespace {

using consumer::Chunk;
using consumer::ConstantPools;
using consumer::FieldPicker;
using consumer::Type;
using consumer::Value;

constexpr size_t kMaxReasons = 8;
constexpr size_t kMaxReasonLength = 200;
constexpr size_t kMaxSettingLength = 64;

// JDK 9 and 10 name their events differently.
const Type* find_jdk_event(const Chunk& chunk, const std::string& name) {
  const Type* type = chunk.metadata().find("jdk." + name);
  return type != nullptr ? type : chunk.metadata().find("com.oracle.jdk." + name);
}

int64_t amount_of(const Value& value) { return std::max<int64_t>(static_cast<int64_t>(value.number()), 0); }

// Reads one chunk's events, and holds back what they say until all of the chunk has proved sound.
class ChunkProfile {
 public:
  ChunkProfile(const Chunk& chunk, const ConstantPools& constants, const Profile& so_far)
      : chunk_(chunk), constants_(constants), is_wall_clock_(so_far.is_wall_clock), losses_(so_far.losses) {}

  Status read_events() {
    consumer::RecordCursor cursor = chunk_.records();
    for (consumer::Record record; cursor.next(record);) {
      const auto is = [&](const Type* type) { return type != nullptr && type->id == record.type_id; };
      ByteReader in(record.body);
      if (is(sample_type_)) {
        const auto [stack, duration] = sample_fields_.read(in);
        uint64_t& sum = samples_by_stack_[stack.number()];
        sum = is_wall_clock_
                  ? static_cast<uint64_t>(saturating_add(static_cast<int64_t>(sum), amount_of(duration)))
                  : sum + 1;
      } else if (is(source_type_)) {
        source_ = constants_.text(source_fields_.read(in)[0], storage_, kMaxSettingLength);
      } else if (is(unsampled_type_) && !is_wall_clock_) {
        const auto time = static_cast<Nanos>(unsampled_fields_.read(in)[0].number());
        losses_.unsampled_cpu = saturating_add(losses_.unsampled_cpu, time);
      } else if (is(loss_type_)) {
        read_loss(in);
      } else if (is(setting_type_) && is_ours()) {
        read_setting(in);
      }
      if (!in.ok()) {
        return Error{fmt::format("an event of type {} is malformed",
                                 printable(chunk_.metadata().find(record.type_id)->name))};
      }
    }
    return {};
  }

  // Adds nodes to the tree, but no samples.
  Status place_stacks(Profile& profile) {
    StackDecoder decoder(chunk_, constants_, sample_fields_.type_of(0), is_ours(), profile.functions);
    Stack stack;
    // What is left of a period goes to the next stack, so that many short waits still add up.
    const auto period = static_cast<uint64_t>(std::max(interval_, kMillisecond));
    uint64_t carried = period / 2;
    for (const auto& [key, sum] : samples_by_stack_) {
      const uint64_t count = is_wall_clock_ ? (carried + sum) / period : sum;
      carried = (carried + sum) % period;
      if (count == 0) continue;
      if (Status decoded = decoder.decode(key, stack); !decoded) return decoded;
      if (stack.truncated) losses_.truncated_stacks += count;
      if (stack.frames.empty()) {
        stack.frames.push_back(FunctionTable::kNoStack);
      } else if (stack.truncated) {
        stack.frames.push_back(FunctionTable::kTruncated);
      }
      CallTree::NodeId node = CallTree::kRoot;
      for (auto frame = stack.frames.rbegin(); frame != stack.frames.rend(); ++frame) {
        node = profile.calls.child(node, *frame);
      }
      leaves_.emplace_back(node, count);
    }
    return {};
  }

  void commit(Profile& profile) {
    uint64_t samples = 0;
    for (const auto& [leaf, count] : leaves_) {
      profile.calls.add_samples(leaf, count);
      samples += count;
    }
    profile.samples += samples;
    profile.losses = std::move(losses_);
    if (!source_.empty()) profile.source = printable(source_);
    if (samples == 0) return;
    if (profile.samples > samples && profile.interval != interval_) profile.interval_varies = true;
    profile.interval = interval_;
    const Nanos cpu = saturating_multiply(static_cast<int64_t>(samples), interval_);
    profile.sampled_cpu = saturating_add(profile.sampled_cpu, cpu);
  }

 private:
  bool is_ours() const { return unsampled_type_ != nullptr; }

  void read_loss(ByteReader& in) {
    const auto [amount, samples, reason] = loss_fields_.read(in);
    if (amount_of(samples) == 0 && amount_of(amount) == 0) return;
    losses_.lost_samples = saturating_add(losses_.lost_samples, amount_of(samples));
    if (amount_of(samples) == 0) losses_.lost_bytes = saturating_add(losses_.lost_bytes, amount_of(amount));
    if (losses_.reasons.size() == kMaxReasons) return;
    const std::string_view text = constants_.text(reason, storage_, kMaxReasonLength);
    if (!text.empty()) losses_.reasons.emplace(text);
  }

  void read_setting(ByteReader& in) {
    const auto [event_id, name, value] = setting_fields_.read(in);
    if (sample_type_ == nullptr || event_id.number() != sample_type_->id) return;
    if (constants_.text(name, storage_, kMaxSettingLength) != "period") return;
    interval_ = parse_duration(constants_.text(value, storage_, kMaxSettingLength)).value_or(interval_);
  }

  const Chunk& chunk_;
  const ConstantPools& constants_;
  const bool is_wall_clock_;
  const Type* sample_type_ = is_wall_clock_ ? chunk_.metadata().find("nfr.WallClockSample")
                                            : find_jdk_event(chunk_, "ExecutionSample");
  const Type* source_type_ = chunk_.metadata().find("nfr.SampleSource");
  const Type* setting_type_ = find_jdk_event(chunk_, "ActiveSetting");
  const Type* loss_type_ = find_jdk_event(chunk_, "DataLoss");
  const Type* unsampled_type_ = chunk_.metadata().find("nfr.UnsampledCPU");
  const FieldPicker<2> sample_fields_{sample_type_, {"stackTrace", "duration"}};
  const FieldPicker<1> source_fields_{source_type_, {"source"}};
  const FieldPicker<3> setting_fields_{setting_type_, {"id", "name", "value"}};
  const FieldPicker<3> loss_fields_{loss_type_, {"amount", "samples", "reason"}};
  const FieldPicker<1> unsampled_fields_{unsampled_type_, {"cpuTime"}};

  // Counts, or nanoseconds of wall-clock time.
  consumer::KeyMap<uint64_t> samples_by_stack_;
  std::string source_;
  std::vector<std::pair<CallTree::NodeId, uint64_t>> leaves_;
  Nanos interval_ = 0;
  Losses losses_;
  std::string storage_;
};

}  // namespace

Status Profile::add(const Chunk& chunk) {
  const Result<ConstantPools> constants = ConstantPools::index(chunk);
  if (!constants) return constants.error();
  ChunkProfile part(chunk, *constants, *this);
  if (Status read = part.read_events(); !read) return read;
  if (Status placed = part.place_stacks(*this); !placed) return placed;
  part.commit(*this);
  return {};
}

}  // namespace nfr::report
