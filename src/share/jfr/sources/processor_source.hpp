#pragma once

#include "jfr/sources/source.hpp"

namespace nfr::jfr {

// Samples a machine or a control group by processor. A process is in the table only while it has recent
// samples, so the cost follows the work and not the number of processes. It fails without the privilege.
Result<std::unique_ptr<SampleSource>> make_processor_source(std::shared_ptr<os::ProcessSet> set,
                                                            Nanos interval);

}  // namespace nfr::jfr
