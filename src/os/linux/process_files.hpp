#pragma once

#include "runtime/process/process_files.hpp"

namespace nfr::os {

// With the rights that the process at the other end had when it connected, should it be gone by now.
std::shared_ptr<const ProcessFiles> files_of_peer(ProcessId process, int connection);

}  // namespace nfr::os
