#include "runtime/machine/cpu_performance.hpp"

namespace nfr {

struct CPUPerformanceInterface::Counters {};

CPUPerformanceInterface::CPUPerformanceInterface() = default;
CPUPerformanceInterface::~CPUPerformanceInterface() = default;

bool CPUPerformanceInterface::initialize() { return true; }

Result<int> CPUPerformanceInterface::processor_count() const { return FUNCTIONALITY_NOT_IMPLEMENTED; }

Result<MachineCpuTimes> CPUPerformanceInterface::machine_times() const {
  return FUNCTIONALITY_NOT_IMPLEMENTED;
}

Result<uint64_t> CPUPerformanceInterface::context_switches() const { return FUNCTIONALITY_NOT_IMPLEMENTED; }

Result<ProcessCpuTimes> CPUPerformanceInterface::process_times(ProcessId) const {
  return FUNCTIONALITY_NOT_IMPLEMENTED;
}

Result<CpuTimes> CPUPerformanceInterface::thread_times(ProcessId, ThreadId) const {
  return FUNCTIONALITY_NOT_IMPLEMENTED;
}

}  // namespace nfr
