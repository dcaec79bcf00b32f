#include "jfr/stacks/sample_writer.hpp"

#include "jfr/process/process_table.hpp"
#include "runtime/memory_reserve.hpp"
#include "runtime/process/signal_name.hpp"
#include "utilities/log.hpp"
#include "utilities/text.hpp"

namespace nfr::jfr {

// Returns the time that the events stand for. It counts as sampled at once, although they may be held.
Nanos SampleWriter::write_samples(RecordedProcess& process, RecordedThread& thread, Nanos time, Nanos weight,
                                  const StackId& stack) {
  const Nanos interval = settings_.sampling_interval();
  if (interval == 0) return 0;
  const FrameKind leaf = stack->frames.front().kind;
  const bool is_system = leaf == FrameKind::kKernel || leaf == FrameKind::kPlaceholder;
  (is_system ? thread.sampled_since_report.system : thread.sampled_since_report.user) += weight;
  thread.sampled_remainder += weight;
  const Nanos count = thread.sampled_remainder / interval;
  const auto samples = static_cast<uint64_t>(count);
  thread.sampled_remainder %= interval;
  if (count == 0) return 0;
  if (os::is_memory_short()) {
    dropped_ += samples;
    return 0;
  }

  // They are spread over the time that they stand for, and never reach back to the sample before.
  const Nanos step = std::clamp<Nanos>((time - thread.last_sample) / count, 1, interval);
  thread.last_sample = time;
  totals_.samples += samples;
  totals_.sampled_cpu += count * interval;
  process.sampled_cpu += count * interval;
  stacks_.with_keys(stack, LeafPlace::kInEvent,
                    [=, this, label = thread.label](const Stack& named, const StackKeys& keys) {
                      if (keys.stack == PoolKey::kNull) {
                        take_back(samples);
                        dropped_ += samples;
                        return;
                      }
                      const events::ExecutionSample sample{label->key(writer_), keys.stack,
                                                           writer_.constants().runnable_at(keys.leaf_place)};
                      for (Nanos earlier = count - 1; earlier >= 0; earlier--)
                        writer_.write(time - earlier * step, sample);
                      totals_.truncated += keys.is_truncated ? samples : 0;
                      if (keys.is_in_unnamed_code) count_unnamed(named, samples);
                      if (settings_[TypeId::kInstructionSamples].enabled)
                        instructions_.add(named, keys, count, time);
                    });
  if (observer_ != nullptr) observer_->on_cpu_sample(process.id, thread.id, time, count * interval, stack);
  return count * interval;
}

void SampleWriter::count_unnamed(const Stack& stack, uint64_t samples) {
  const Module& module =
      *stack.module_of(*std::ranges::find(stack.frames, FrameKind::kNative, &StackFrame::kind));
  add_unnamed(totals_.unnamed, {module.name(), module.path(), to_hex(module.file().build_id()), samples});
}

void SampleWriter::write(RecordedProcess& process, ThreadId id, Nanos time, Nanos weight,
                         const StackId& stack) {
  RecordedThread& thread = ProcessTable::thread(process, id);
  // The loader's entry point is the root for a moment only, so the latest counts.
  if (const StackFrame& root = stack->frames.back(); stack->reaches_root && root.kind == FrameKind::kNative)
    thread.root = {stack->module_of(root), root.offset};
  if (stack->frames.front().kind == FrameKind::kKernel) process.has_kernel_samples = true;
  write_samples(process, thread, time, weight, stack);
}

void SampleWriter::write_system_time(RecordedProcess& process, RecordedThread& thread, Nanos time,
                                     Nanos weight, const StackId& stack) {
  // Spread over the whole stretch, among the samples that it already has.
  thread.last_sample = std::min(thread.last_sample, time - weight);
  totals_.stackless_cpu += write_samples(process, thread, time, weight, stack);
}

void SampleWriter::write_crash(RecordedProcess& process, ThreadId id, Nanos time, const Crash& crash,
                               const StackId& stack) {
  if (!settings_[TypeId::kCrash].enabled) return;
  totals_.crashes++;
  const SharedThreadLabel label = ProcessTable::thread(process, id).label;
  stacks_.with_keys(stack, LeafPlace::kInStack,
                    [this, time, crash, label](const Stack&, const StackKeys& keys) {
                      const std::string signal = os::signal_name(crash.signal);
                      writer_.write(time, events::Crash{label->key(writer_), keys.stack, signal, crash.code,
                                                        static_cast<int64_t>(crash.address)});
                    });
  if (process.is_root) root_crash_ = {crash.signal, label, stack};
}

void SampleWriter::write_shutdown(Nanos now, const os::ProgramEnd& end, const std::string& reason) {
  const auto crash = std::exchange(root_crash_, {});
  const std::string signal = end.signal ? os::signal_name(*end.signal) : "";
  if (crash.stack == nullptr || end.signal != crash.signal || !settings_[TypeId::kShutdown].enabled)
    return writer_.write(now, events::Shutdown{.reason = reason, .signal = signal});
  stacks_.with_keys(crash.stack, LeafPlace::kInStack,
                    [this, now, reason, signal, label = crash.thread](const Stack&, const StackKeys& keys) {
                      writer_.write(now, events::Shutdown{label->key(writer_), keys.stack, reason, signal});
                    });
}

void SampleWriter::write_dropped(Nanos now) {
  if (dropped_ > 0)
    losses_.write_loss(now, {0, std::exchange(dropped_, 0)}, "the recorder had no memory for them");
}

void SampleWriter::take_back(uint64_t samples) {
  NFR_ASSERT(samples <= totals_.samples);
  totals_.samples -= samples;
  totals_.sampled_cpu -= static_cast<Nanos>(samples) * settings_.sampling_interval();
}

void SampleWriter::write_unsampled(Nanos now, Nanos cpu_used, UnsampledAccount& account) {
  const Nanos unsampled = cpu_used - skipped_cpu_ - totals_.sampled_cpu - totals_.unsampled_cpu;
  for (UnsampledProgram& part : account.divide(unsampled, settings_.sampling_interval())) {
    totals_.unsampled_cpu += part.cpu;
    unflushed_unsampled_ += part.cpu;
    writer_.write(now, events::UnsampledCPU{part.cpu, part.name, part.cause});
    add_unsampled(totals_.unsampled_programs, std::move(part));
  }
}

}  // namespace nfr::jfr
