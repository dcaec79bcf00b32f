#include "jfr/periodic/thread_loads.hpp"

namespace nfr::jfr {
namespace {

// Over less time, the split into user and system time is mostly noise.
constexpr Nanos kMinLoadPeriod = 200 * kMillisecond;

// What the counters of a thread that is gone would have said.
CpuTimes estimate_times(const RecordedProcess& process, const RecordedThread& thread) {
  CpuTimes used = thread.sampled_since_report;
  if (process.has_told_its_cpu && !process.has_had_other_threads) {
    const Nanos exact = std::max<Nanos>(process.known_cpu - thread.reported_times.total(), 0);
    used.system = std::min(used.system, exact);
    used.user = exact - used.system;
  }
  const CpuTimes known = thread.last_report != 0 ? thread.reported_times : process.times.own;
  if (used.system == 0 && !process.has_kernel_samples && known.total() > 0) {
    const double share = static_cast<double>(known.system) / static_cast<double>(known.total());
    used.system = static_cast<Nanos>(share * static_cast<double>(used.user));
    used.user -= used.system;
  }
  const CpuTimes by_samples = thread.reported_times + used;
  return thread.last_times.total() > by_samples.total() ? thread.last_times : by_samples;
}

}  // namespace

// A thread without a sample has not run, which spares reading the counters of a thousand idle ones.
void ThreadLoads::write(Nanos now) {
  const bool too_soon =
      now - last_written_ < kMinLoadPeriod && settings_[TypeId::kThreadCPULoad].period >= kMinLoadPeriod;
  for (auto& [id, process] : processes_.all()) {
    for (auto& [thread_id, thread] : process.threads) {
      if (thread.sampled_since_report.total() == 0 && has_samples()) continue;
      if (too_soon && thread.last_report != 0) continue;
      if (const Result<CpuTimes> times = counters_.thread_times(id, thread_id))
        write_load(thread, *times, too_soon ? written_before_ : last_written_, now);
    }
  }
  if (!too_soon) written_before_ = std::exchange(last_written_, now);
}

void ThreadLoads::read_unsampled() {
  const EventSetting& setting = settings_[TypeId::kThreadCPULoad];
  if (has_samples() || !setting.enabled || setting.period <= settings_[TypeId::kCPULoad].period) return;
  for (auto& [id, process] : processes_.all()) {
    if (!process.loads_gate.is_outdated(id)) continue;
    for (auto& [thread_id, thread] : process.threads)
      thread.last_times = counters_.thread_times(id, thread_id).value_or(thread.last_times);
  }
}

void ThreadLoads::restart(Nanos now) {
  last_written_ = written_before_ = now;
  for (auto& [id, process] : processes_.all()) {
    for (auto& [thread_id, thread] : process.threads) {
      thread.reported_times = counters_.thread_times(id, thread_id).value_or(thread.reported_times);
      thread.sampled_since_report = {};
      thread.last_report = 0;
    }
  }
}

// The first thread's counters can be read until the process has been waited for.
void ThreadLoads::on_process_end(RecordedProcess& process, Nanos time) {
  const auto first = process.threads.find(process.id);
  if (first == process.threads.end() || (first->second.sampled_since_report.total() == 0 && has_samples()) ||
      !resources_.still_has_its_id(process))
    return;
  if (const Result<CpuTimes> times = counters_.thread_times(process.id, process.id))
    on_thread_end(process, first->second, *times, time);
}

// The first thread's counters run on from before an exec.
void ThreadLoads::on_thread_start(RecordedProcess& process, RecordedThread& thread, const RecordedThread*,
                                  Nanos) {
  if (thread.id != process.id) process.has_had_other_threads = true;
  if (thread.id != process.id || process.program.forked) return;
  const bool is_known = ended_first_thread_ && ended_first_thread_->first == process.order;
  thread.reported_times = is_known ? ended_first_thread_->second : process.times.own;
}

void ThreadLoads::on_thread_end(RecordedProcess& process, RecordedThread& thread,
                                std::optional<CpuTimes> times, Nanos time) {
  if (!times) times = estimate_times(process, thread);
  if (thread.id == process.id) ended_first_thread_ = {process.order, *times};
  if (thread.last_report != 0 && time - thread.last_report < kMinLoadPeriod) return;
  // The last write may even have come after its end.
  write_load(thread, *times, time - last_written_ < kMinLoadPeriod ? written_before_ : last_written_, time);
}

void ThreadLoads::write_load(RecordedThread& thread, CpuTimes times, Nanos since, Nanos now) {
  thread.sampled_since_report = {};
  const CpuTimes used = times - thread.reported_times;
  const Result<int> processors = counters_.processor_count();
  if (!settings_[TypeId::kThreadCPULoad].enabled || !processors || used.total() < kMillisecond) return;
  const Nanos elapsed = std::max(now - std::max({thread.started, thread.last_report, since}), used.total());
  const auto share = [&](Nanos part) {
    return static_cast<float>(std::clamp<Nanos>(part, 0, used.total())) / static_cast<float>(elapsed) /
           static_cast<float>(*processors);
  };
  writer_.write(now, events::ThreadCPULoad{thread.label->key(writer_), share(used.user), share(used.system)});
  thread.reported_times = times;
  thread.last_report = now;
}

}  // namespace nfr::jfr
