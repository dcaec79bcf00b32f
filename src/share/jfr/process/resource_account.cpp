#include "jfr/process/resource_account.hpp"

#include "runtime/process/proportional_set.hpp"

namespace nfr::jfr {
namespace {

// Anonymous memory that a process has gained since the last reading is its own. A fork that has not been read
// yet has nothing of its own.
uint64_t own_part(const RecordedProcess& process) {
  const os::ResidentSet& now = process.resident;
  if (!process.proportional_size)
    return process.program.forked && process.proportional_time == 0 ? 0 : now.size;
  const uint64_t grown = *process.proportional_size + now.anonymous;
  return std::min(grown - std::min(grown, process.resident_then.anonymous), now.size);
}

}  // namespace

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

// That is slow, so the stalest are read first, within a small share of the time.
void ResourceAccount::refresh_proportional_sizes() {
  constexpr Nanos kShare = 1000;
  constexpr Nanos kCredit = 30 * kSecond;
  std::vector<RecordedProcess*> stalest_first;
  for (auto& [id, process] : processes_.all()) stalest_first.push_back(&process);
  std::ranges::sort(stalest_first, {}, &RecordedProcess::proportional_time);
  for (RecordedProcess* process : stalest_first) {
    const Nanos start = os::monotonic_time();
    if (proportions_paid_at_ > start) return;
    const Result<uint64_t> size = os::proportional_set_size(process->id);
    process->proportional_size = size ? std::optional(*size) : std::nullopt;
    process->resident_then = process->resident;
    process->proportional_time = start;
    proportions_paid_at_ =
        std::max(proportions_paid_at_, start - kCredit) + (os::monotonic_time() - start) * kShare;
  }
}

os::ResidentSet ResourceAccount::read_resident_set() {
  if (whole_ != nullptr) {
    const uint64_t size = whole_->resident_size();
    return {size, peak_resident_ = std::max(peak_resident_, size)};
  }
  for (auto& [id, process] : processes_.all()) {
    if (process.resident_gate.is_outdated(id)) process.resident = os::resident_set(id).value_or({});
    peak_resident_ = std::max(peak_resident_, process.resident.peak);
  }
  const bool may_share = processes_.all().size() > 1;
  if (may_share) refresh_proportional_sizes();
  uint64_t size = 0;
  for (const auto& [id, process] : processes_.all())
    size += may_share ? own_part(process) : process.resident.size;
  peak_resident_ = std::max(peak_resident_, size);
  return {size, peak_resident_};
}

bool ResourceAccount::refresh_times(RecordedProcess& process) {
  if (whole_ != nullptr) return false;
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
  if (whole_ != nullptr) return {whole_->cpu_times(), {}};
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
