#include "runtime/process/process_files.hpp"

namespace nfr::os {

std::shared_ptr<const ProcessFiles> files_of(ProcessId process, const ProcessFiles*) {
  return std::make_shared<ProcessFiles>(process);
}

}  // namespace nfr::os
