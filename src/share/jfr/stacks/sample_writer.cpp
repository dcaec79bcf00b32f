#include "jfr/stacks/sample_writer.hpp"

#include "runtime/memory_reserve.hpp"
#include "runtime/process/signal_name.hpp"
#include "runtime/shortage.hpp"
#include "utilities/log.hpp"

namespace nfr::jfr {

const Walk& SampleWriter::unwind(const StackSample& sample, const ModuleMap& modules) {
  try {
    return walker_.walk(sample, modules, stacks_.depth());
  } catch (const std::bad_alloc&) {
    return walker_.start_afresh();
  }
}

template <typename Stack>
std::optional<StackEncoder::Stack> SampleWriter::encode_if_it_fits(Stack encode) {
  try {
    if (!os::is_memory_short()) return encode();
  } catch (const std::bad_alloc&) {
    os::note_shortage(os::Shortage::memory);
  }
  return std::nullopt;
}

// Returns the time that the events stand for. The stack is encoded only if it is needed.
template <typename Stack>
Nanos SampleWriter::write_samples(RecordedProcess& process, RecordedThread& thread, Nanos time, Nanos weight,
                                  Stack encode) {
  const Nanos interval = settings_.sampling_interval();
  if (interval == 0) return 0;
  thread.sampled_since_report = true;
  thread.sampled_remainder += weight;
  const Nanos count = thread.sampled_remainder / interval;
  thread.sampled_remainder %= interval;
  if (count == 0) return 0;

  const std::optional<StackEncoder::Stack> encoded = encode_if_it_fits(encode);
  if (!encoded) {
    dropped_ += static_cast<uint64_t>(count);
    return 0;
  }
  const StackEncoder::Stack stack = *encoded;
  const events::ExecutionSample sample{tree_.key_of(process, thread), stack.key, Constants::kRunnable};
  // They are spread over the time that they stand for, and never reach back to the sample before.
  const Nanos step = std::clamp<Nanos>((time - thread.last_sample) / count, 1, interval);
  for (Nanos earlier = count - 1; earlier >= 0; earlier--) writer_.write(time - earlier * step, sample);
  thread.last_sample = time;
  totals_.samples += static_cast<uint64_t>(count);
  totals_.truncated += stack.truncated ? static_cast<uint64_t>(count) : 0;
  totals_.sampled_cpu += count * interval;
  if (observer_ != nullptr)
    observer_->on_cpu_sample(process.id, thread.id, time, count * interval, stack.key);
  return count * interval;
}

void SampleWriter::write(RecordedProcess& process, ThreadId id, Nanos time, Nanos weight, const Walk& walk,
                         std::span<const Address> kernel_frames) {
  RecordedThread& thread = tree_.thread(process, id);
  // The loader's entry point is the root for a moment only, so the latest counts.
  if (const MappedModule* root =
          walk.reached_root && !walk.frames.empty() ? walk.frames.back().module : nullptr)
    thread.root = {root->module, walk.frames.back().pc - root->bias};
  const Nanos written = write_samples(process, thread, time, weight,
                                      [&] { return stacks_.encode(process, time, walk, kernel_frames); });
  if (written > 0 && kernel_frames.empty() && !walk.frames.empty() &&
      settings_[TypeId::kInstructionSamples].enabled)
    instructions_.add(walk.frames.front(), written / settings_.sampling_interval(), time);
}

void SampleWriter::write_system_time(RecordedProcess& process, RecordedThread& thread, Nanos time,
                                     Nanos weight) {
  // Spread over the whole stretch, among the samples that it already has.
  thread.last_sample = std::min(thread.last_sample, time - weight);
  totals_.stackless_cpu += write_samples(process, thread, time, weight,
                                         [&] { return stacks_.placeholder("[system time]", thread.root); });
}

void SampleWriter::write_crash(RecordedProcess& process, ThreadId id, Nanos time, const Crash& crash,
                               const Walk& walk) {
  if (!settings_[TypeId::kCrash].enabled) return;
  const PoolKey thread = tree_.key_of(process, tree_.thread(process, id));
  const PoolKey stack = stacks_.encode(process, time, walk).key;
  const std::string signal = os::signal_name(crash.signal);
  writer_.write(time, events::Crash{thread, stack, signal, crash.code, static_cast<int64_t>(crash.address)});
  if (tree_.is_root(process)) root_crash_ = {writer_.chunk_number(), crash.signal, thread, stack};
}

std::pair<PoolKey, PoolKey> SampleWriter::root_crash(int signal) const {
  if (root_crash_.chunk != writer_.chunk_number() || root_crash_.signal != signal) return {};
  return {root_crash_.thread, root_crash_.stack};
}

void SampleWriter::write_loss(Nanos now, LossCounts lost, std::string_view reason) {
  log_debug("{} ({} samples, {} events and {} bytes lost)", reason, lost.samples, lost.events, lost.bytes);
  if (!settings_[TypeId::kDataLoss].enabled) return;
  totals_.lost.bytes += lost.bytes;
  totals_.lost.samples += lost.samples;
  totals_.lost.events += lost.events;
  writer_.write(
      now, events::DataLoss{static_cast<int64_t>(lost.bytes), static_cast<int64_t>(totals_.lost.bytes),
                            static_cast<int64_t>(lost.samples), reason, static_cast<int64_t>(lost.events)});
}

void SampleWriter::write_problem(Nanos now, std::string problem) {
  constexpr size_t kMostKept = 4;
  write_loss(now, {}, problem);
  if (problems_.size() < kMostKept && std::ranges::find(problems_, problem) == problems_.end())
    problems_.push_back(std::move(problem));
}

void SampleWriter::write_shortage(Nanos now, std::string problem) {
  write_loss(now, {}, problem);
  problems_.push_back(std::move(problem));
}

void SampleWriter::write_dropped(Nanos now) {
  if (dropped_ > 0) write_loss(now, {0, std::exchange(dropped_, 0)}, "the recorder had no memory for them");
}

void SampleWriter::release_caches() {
  walker_.start_afresh();
  stacks_.release_caches();
}

void SampleWriter::take_back(uint64_t samples, uint64_t application_events, LossCounts reported) {
  NFR_ASSERT(samples <= totals_.samples && application_events <= totals_.application_events);
  totals_.lost = {totals_.lost.bytes - reported.bytes, totals_.lost.samples - reported.samples,
                  totals_.lost.events - reported.events};
  totals_.application_events -= application_events;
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
