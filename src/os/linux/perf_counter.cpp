#include "linux/perf_counter.hpp"

#include <cerrno>

#include "linux/perf_event.hpp"
#include "runtime/file.hpp"
#include "runtime/process/access.hpp"

namespace nfr::os {

void PerfCounter::replace_timer(perf_event_attr& attributes) const {
  // By Counter.
  constexpr std::pair<uint32_t, uint64_t> kEvents[] = {
      {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},  {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
      {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},   {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
      {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES}, {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES}};
  attributes.type = kEvents[static_cast<size_t>(counter)].first;
  attributes.config = kEvents[static_cast<size_t>(counter)].second;
  attributes.sample_period = period;
}

Status PerfCounter::check() const {
  const Access access = kernel_sampler_access(std::nullopt);
  if (!access.is_usable()) return Error{.message = access.cause, .remedy = access.remedy};
  // It would open all the same, and count nothing.
  if (counter == Counter::kContextSwitches && access.level == Access::Level::kPartial)
    return Error{.message = "they happen in the kernel, which this user may not sample",
                 .remedy = access.remedy};
  perf_event_attr probe = sampling_attributes(0, 0, false);
  replace_timer(probe);
  probe.disabled = 1;
  if (open_perf_event(probe, 0, -1)) return {};
  if (errno == ENOENT || errno == EOPNOTSUPP || errno == ENODEV)
    return Error{"this machine has no such counter that can be sampled. Most virtual machines have none"};
  return last_system_error();
}

}  // namespace nfr::os
