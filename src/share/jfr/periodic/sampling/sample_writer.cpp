#include "jfr/periodic/sampling/sample_writer.hpp"

namespace nfr::jfr {
namespace {

constexpr size_t kMostCachedFrames = 60000;

}  // namespace

const SampleWriter::EncodedFrames& SampleWriter::encode(const WalkedFrame& frame) {
  const Module* module = frame.module != nullptr ? frame.module->module.get() : nullptr;
  const Address address = module != nullptr ? frame.pc - frame.module->bias : 0;
  const auto [entry, is_new] = frames_.try_emplace({module != nullptr ? module->id() : 0, address});
  EncodedFrames& encoded = entry.value();
  if (!is_new) return encoded;

  const std::vector<SourceFrame> sources =
      module != nullptr ? module->describe(address) : std::vector<SourceFrame>{{{"[unknown]"}}};
  for (const SourceFrame& source : sources) {
    const PoolKey method = writer_.constants().method(module != nullptr ? module->name() : "unknown",
                                                      source.function.qualified, source.function.parameters);
    const FrameType type = source.inlined           ? FrameType::inlined
                           : source.function.is_cpp ? FrameType::cpp
                                                    : FrameType::native;
    Constants::put_frame(encoded.bytes, method, source.line, type);
  }
  encoded.count = sources.size();
  return encoded;
}

PoolKey SampleWriter::stack_key(const Walk& walk, bool& truncated) {
  if (std::exchange(frames_chunk_, writer_.chunk_number()) != writer_.chunk_number() ||
      frames_.size() > kMostCachedFrames) {
    frames_.clear();
  }
  stack_.clear();
  size_t count = 0;
  truncated = !walk.reached_root;
  for (const WalkedFrame& frame : walk.frames) {
    const EncodedFrames& encoded = encode(frame);
    if (count > 0 && count + encoded.count > stack_depth_) {
      truncated = true;
      break;
    }
    stack_ += encoded.bytes;
    count += encoded.count;
  }
  return writer_.constants().stack(truncated, count, stack_);
}

void SampleWriter::write(RecordedProcess& process, ThreadId id, Nanos time, Nanos weight, const Walk& walk) {
  const Nanos interval = settings_.sampling_interval();
  if (interval == 0) return;
  RecordedThread& thread = tree_.thread(process, id);
  thread.sampled_since_report = true;
  thread.sampled_remainder += weight;
  const Nanos count = thread.sampled_remainder / interval;
  thread.sampled_remainder %= interval;
  if (count == 0) return;

  bool truncated = false;
  const events::ExecutionSample sample{tree_.key_of(process, thread), stack_key(walk, truncated),
                                       Constants::kRunnable};
  // They are spread over the time that they stand for, and never reach back to the sample before.
  const Nanos step = std::clamp<Nanos>((time - thread.last_sample) / count, 1, interval);
  for (Nanos earlier = count - 1; earlier >= 0; earlier--) writer_.write(time - earlier * step, sample);
  thread.last_sample = time;
  totals_.samples += static_cast<uint64_t>(count);
  totals_.truncated += truncated ? static_cast<uint64_t>(count) : 0;
  totals_.sampled_cpu += count * interval;
}

void SampleWriter::write_crash(RecordedProcess& process, ThreadId id, Nanos time, const Crash& crash,
                               const Walk& walk) {
  if (!settings_[TypeId::kCrash].enabled) return;
  bool truncated = false;
  const PoolKey thread = tree_.key_of(process, tree_.thread(process, id));
  const PoolKey stack = stack_key(walk, truncated);
  const std::string signal = os::signal_name(crash.signal);
  writer_.write(time, events::Crash{thread, stack, signal, crash.code, static_cast<int64_t>(crash.address)});
  if (tree_.is_root(process)) root_crash_ = {writer_.chunk_number(), crash.signal, thread, stack};
}

std::pair<PoolKey, PoolKey> SampleWriter::root_crash(int signal) const {
  if (root_crash_.chunk != writer_.chunk_number() || root_crash_.signal != signal) return {};
  return {root_crash_.thread, root_crash_.stack};
}

void SampleWriter::write_loss(Nanos now, Losses lost, std::string_view reason) {
  if (!settings_[TypeId::kDataLoss].enabled) return;
  totals_.lost.bytes += lost.bytes;
  totals_.lost.samples += lost.samples;
  writer_.write(now,
                events::DataLoss{static_cast<int64_t>(lost.bytes), static_cast<int64_t>(totals_.lost.bytes),
                                 static_cast<int64_t>(lost.samples), reason});
}

void SampleWriter::take_back(uint64_t samples, Losses reported) {
  totals_.lost = {totals_.lost.bytes - reported.bytes, totals_.lost.samples - reported.samples};
  totals_.samples -= samples;
  totals_.sampled_cpu -= static_cast<Nanos>(samples) * settings_.sampling_interval();
}

void SampleWriter::write_unsampled(Nanos now, Nanos cpu_used) {
  const Nanos unsampled = cpu_used - skipped_cpu_ - totals_.sampled_cpu - totals_.unsampled_cpu;
  if (unsampled <= 0) return;
  totals_.unsampled_cpu += unsampled;
  writer_.write(now, events::UnsampledCPU{unsampled});
}

}  // namespace nfr::jfr
