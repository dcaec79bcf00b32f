#pragma once

#include <linux/perf_event.h>

#include "posix/descriptor.hpp"
#include "runtime/ids.hpp"
#include "utilities/time.hpp"

namespace nfr::os {

// A timer on a thread's CPU time whose records PerfRing can read.
perf_event_attr sampling_attributes(Nanos interval, uint32_t stack_size, bool with_kernel);
// An event that counts nothing.
perf_event_attr idle_attributes();
// Sets errno when it fails.
Descriptor open_perf_event(const perf_event_attr& attributes, ThreadId thread, int cpu);
// For all that runs on the processor, or with a control group's directory for its members alone.
Descriptor open_processor_event(const perf_event_attr& attributes, int cpu, const Descriptor& control_group);

}  // namespace nfr::os
