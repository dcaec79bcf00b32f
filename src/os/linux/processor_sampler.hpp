#pragma once

#include "posix/descriptor.hpp"
#include "runtime/process/process_set.hpp"

namespace nfr::os {

// Without a control group's directory, it samples the whole machine.
Result<std::unique_ptr<ProcessorSampler>> open_processor_sampler(Nanos interval,
                                                                 const Descriptor& control_group);

}  // namespace nfr::os
