#include "jfr/periodic/thread_loads.hpp"

namespace nfr::jfr {
namespace {

// Over less time, the split into user and system time is mostly noise.
constexpr Nanos kMinLoadPeriod = 200 * kMillisecond;

}  // namespace

// A thread without a sample has not run, which spares reading the counters of a thousand idle ones.
void ThreadLoads::write(Nanos now) {
  const bool too_soon =
      now - last_written_ < kMinLoadPeriod && settings_[TypeId::kThreadCPULoad].period >= kMinLoadPeriod;
  for (auto& [id, process] : processes_.all()) {
    for (auto& [thread_id, thread] : process.threads) {
      if (!thread.sampled_since_report && samples_show_load_ && settings_.sampling_interval() != 0) continue;
      if (too_soon && thread.reported_times) continue;
      thread.sampled_since_report = false;
      if (const Result<CpuTimes> times = counters_.thread_times(id, thread_id))
        write_load(thread, *times, now);
    }
  }
  if (!too_soon) last_written_ = now;
}

void ThreadLoads::restart(Nanos now) {
  last_written_ = now;
  for (auto& [id, process] : processes_.all()) {
    for (auto& [thread_id, thread] : process.threads) {
      if (const Result<CpuTimes> times = counters_.thread_times(id, thread_id))
        thread.reported_times = *times;
    }
  }
}

// The first thread's counters can be read until the process has been waited for.
void ThreadLoads::on_process_end(RecordedProcess& process, Nanos time) {
  const auto first = process.threads.find(process.id);
  if (first == process.threads.end() || !first->second.sampled_since_report ||
      !resources_.still_has_its_id(process))
    return;
  if (const Result<CpuTimes> times = counters_.thread_times(process.id, process.id))
    on_thread_end(process, first->second, *times, time);
}

// The first thread's counters run on from before an exec.
void ThreadLoads::on_thread_start(RecordedProcess& process, RecordedThread& thread, const RecordedThread*,
                                  Nanos) {
  if (thread.id == process.id && !process.program.forked && process.times.own.total() > 0)
    thread.reported_times = process.times.own;
}

void ThreadLoads::on_thread_end(RecordedProcess&, RecordedThread& thread, std::optional<CpuTimes> times,
                                Nanos time) {
  if (times && (!thread.reported_times || time - last_written_ >= kMinLoadPeriod))
    write_load(thread, *times, time);
}

void ThreadLoads::write_load(RecordedThread& thread, CpuTimes times, Nanos now) {
  const CpuTimes used = times - thread.reported_times.value_or(CpuTimes{});
  const Result<int> processors = counters_.processor_count();
  if (!settings_[TypeId::kThreadCPULoad].enabled || !processors || used.total() < kMillisecond) return;
  const Nanos elapsed = std::max(now - std::max(thread.started, last_written_), used.total());
  const auto share = [&](Nanos part) {
    return static_cast<float>(std::clamp<Nanos>(part, 0, used.total())) / static_cast<float>(elapsed) /
           static_cast<float>(*processors);
  };
  writer_.write(now, events::ThreadCPULoad{thread.label->key(writer_), share(used.user), share(used.system)});
  thread.reported_times = times;
}

}  // namespace nfr::jfr
