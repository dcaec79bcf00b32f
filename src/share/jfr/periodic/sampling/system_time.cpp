#include "jfr/periodic/sampling/system_time.hpp"

#include "jfr/periodic/sampling/pace.hpp"
#include "runtime/clock.hpp"
#include "runtime/inspection.hpp"

namespace nfr::jfr {
namespace {

constexpr Nanos kShortestReadPeriod = 200 * kMillisecond;
constexpr Nanos kLongestReadPeriod = 2 * kSecond;
constexpr int kPauseToRead = 200;

}  // namespace

void SystemTime::restart(const SampleSink& sink) {
  threads_.clear();
  for (const auto& [id, process] : sink.tree.processes()) {
    for (const auto& [thread_id, thread] : process.threads)
      threads_[thread_id].at_start = sink.counters.thread_times(id, thread_id).value_or({});
  }
  next_look_ = os::monotonic_time() + kShortestReadPeriod;
}

void SystemTime::write(const SampleSink& sink, bool urgent) {
  if (os::monotonic_time() < next_look_ && !urgent) return;
  const Pace pace;
  std::map<ProcessId, Nanos> clocks;
  for (const auto& [id, process] : sink.tree.processes()) {
    if ((clocks[id] = os::cpu_clock(id).value_or(0)) != clocks_[id]) write(*sink.tree.find(id), sink);
  }
  clocks_ = std::move(clocks);
  next_look_ = pace.next_time(kPauseToRead, kShortestReadPeriod, kLongestReadPeriod);
}

// The system's split into user and system time is an estimate, and its sum exact. So no more is written than
// the samples leave of that sum.
void SystemTime::write(RecordedProcess& process, const SampleSink& sink) {
  const Nanos now = os::monotonic_time();
  for (auto& [id, thread] : process.threads) {
    const Result<CpuTimes> times = sink.counters.thread_times(process.id, id);
    if (!times) continue;
    Account& account = threads_[id];
    const CpuTimes used = *times - account.at_start;
    const Nanos owed = std::min(used.system, used.total() - account.sampled) - account.written;
    if (owed <= 0) continue;
    account.written += owed;
    sink.samples.write_system_time(process, id, now, owed);
  }
}

}  // namespace nfr::jfr
