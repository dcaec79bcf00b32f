#include "jfr/sources/system_time.hpp"

#include "jfr/process/pace.hpp"
#include "runtime/machine/clock.hpp"
#include "runtime/process/inspection.hpp"

namespace nfr::jfr {
namespace {

constexpr Nanos kMinReadPeriod = 200 * kMillisecond;
constexpr Nanos kMaxReadPeriod = 2 * kSecond;
constexpr int kPauseToRead = 200;

SystemTimeLedger::Reading read_cpu_times(const RecordedProcess& process, bool with_process,
                                         const CPUPerformanceInterface& counters) {
  SystemTimeLedger::Reading reading;
  // First, so that what the living threads use meanwhile is not taken for the ended ones'.
  if (with_process) {
    if (const Result<ProcessCpuTimes> times = counters.process_times(process.id))
      reading.process = times->own;
  }
  for (const auto& [id, thread] : process.threads) {
    if (const Result<CpuTimes> times = counters.thread_times(process.id, id)) reading.threads[id] = *times;
  }
  return reading;
}

}  // namespace

void SystemTime::restart(Pipeline& pipeline) {
  processes_.clear();
  lost_ = 0;
  for (const auto& [id, process] : pipeline.processes.all()) {
    if (process.cover == cover_) restart(process, pipeline);
  }
  next_look_ = os::monotonic_time() + kMinReadPeriod;
}

void SystemTime::restart(const RecordedProcess& process, Pipeline& pipeline) {
  processes_[process.id] = {SystemTimeLedger(read_cpu_times(process, true, pipeline.counters))};
}

void SystemTime::begin_batch(Nanos time, Nanos interval, uint64_t lost_samples) {
  counted_until_ = time;
  interval_ = interval;
  lost_ += static_cast<Nanos>(lost_samples) * interval;
}

void SystemTime::end_thread(const RecordedProcess& process, ThreadId id, Nanos time) {
  const auto thread = process.threads.find(id);
  if (thread == process.threads.end()) return;
  Followed& followed = processes_[process.id];
  followed.ledger.end_thread(id);
  followed.ended.push_back({thread->second, time});
}

void SystemTime::write(Pipeline& pipeline, bool urgent) {
  if (os::monotonic_time() < next_look_ && !urgent) return;
  const Pace pace;
  for (auto& [id, process] : pipeline.processes.all()) {
    if (process.cover != cover_) continue;
    Followed& followed = processes_[id];
    const Nanos clock = os::cpu_clock(id).value_or(0);
    if (std::exchange(followed.clock, clock) != clock || !followed.ended.empty()) write(process, pipeline);
  }
  next_look_ = pace.next_time(kPauseToRead, kMinReadPeriod, kMaxReadPeriod);
}

void SystemTime::write(RecordedProcess& process, Pipeline& pipeline) {
  Followed& followed = processes_[process.id];
  const SystemTimeLedger::Reading reading =
      read_cpu_times(process, !followed.ended.empty(), pipeline.counters);
  const Nanos now = os::monotonic_time();
  const SystemTimeLedger::Dues dues = followed.ledger.settle(
      reading, {interval_, pipeline.counters.processor_count().value_or(1), lost_ + now - counted_until_});
  const auto write_due = [&](RecordedThread& thread, Nanos time, Nanos due) {
    pipeline.samples.write_system_time(process, thread, time, due,
                                       pipeline.resolver.placeholder(kSystemTimeLabel, thread.root));
  };
  for (const auto& [id, due] : dues.living) write_due(ProcessTable::thread(process, id), now, due);
  for (size_t at = 0; at < dues.ended.size(); at++)
    write_due(followed.ended[at].thread, followed.ended[at].end, dues.ended[at]);
  followed.ended.clear();
}

}  // namespace nfr::jfr
