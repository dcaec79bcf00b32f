#include "jfr/process/resource_account.hpp"

namespace nfr::jfr {

// Until its parent has waited for it, its counters can still be read.
void ResourceAccount::on_process_end(RecordedProcess& process, Nanos) {
  refresh_times(process);
  ended_own_ = ended_own_ + process.times.own;
  if (!process.is_root) return;
  earlier_roots_ =
      earlier_roots_ + std::exchange(last_ended_root_, process.times.own + process.times.children);
}

void ResourceAccount::set_root_usage(ResourceUsage usage) {
  last_ended_root_ = usage.cpu;
  peak_resident_ = std::max(peak_resident_, usage.peak_resident);
}

os::ResidentSet ResourceAccount::read_resident_set() {
  uint64_t size = 0;
  for (auto& [id, process] : processes_.all()) {
    if (process.resident_gate.is_outdated(id)) process.resident = os::resident_set(id).value_or({});
    size += process.resident.size;
    peak_resident_ = std::max({peak_resident_, process.resident.peak, size});
  }
  return {size, peak_resident_};
}

bool ResourceAccount::refresh_times(RecordedProcess& process) {
  if (!process.times_gate.is_outdated(process.id)) return true;
  const Result<ProcessCpuTimes> times = counters_.process_times(process.id);
  if (!times || (process.times.birth != 0 && times->birth != process.times.birth)) {
    process.times_gate = {};
    return false;
  }
  faults_.minor += times->faults.minor - std::min(times->faults.minor, process.times.faults.minor);
  faults_.major += times->faults.major - std::min(times->faults.major, process.times.faults.major);
  process.times = *times;
  return true;
}

// Two sums, each of which can only miss something. The first has every process that was waited for, however
// short; the second has the orphans. Parents are read first, so a child reaped meanwhile is not counted
// twice.
std::array<CpuTimes, 2> ResourceAccount::sum_cpu_times() {
  std::vector<RecordedProcess*> parents_first;
  parents_first.reserve(processes_.all().size());
  for (auto& [id, process] : processes_.all()) parents_first.push_back(&process);
  std::ranges::sort(parents_first, {}, &RecordedProcess::order);

  CpuTimes with_children = earlier_roots_ + last_ended_root_;
  CpuTimes each_alone = ended_own_;
  for (RecordedProcess* process : parents_first) {
    if (refresh_times(*process)) with_children = with_children + process->times.own + process->times.children;
    each_alone = each_alone + process->times.own;
  }
  return {with_children, each_alone};
}

void ResourceAccount::count_cpu_from_now() {
  sums_at_start_ = sum_cpu_times();
  faults_ = {};
}

CpuTimes ResourceAccount::read_cpu_times() {
  const std::array<CpuTimes, 2> sums = sum_cpu_times();
  for (const CpuTimes& sum : {sums[0] - sums_at_start_[0], sums[1] - sums_at_start_[1]}) {
    if (sum.total() > total_.total()) total_ = sum;
  }
  return total_;
}

}  // namespace nfr::jfr
