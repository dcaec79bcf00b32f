#include "runtime/process/proportional_set.hpp"

#include "linux/procfs.hpp"
#include "utilities/text.hpp"
#include "utilities/units.hpp"

namespace nfr::os {

Result<uint64_t> proportional_set_size(ProcessId process) {
  const std::optional<int64_t> size =
      number_of_line(read_system_file(proc_path(process, "smaps_rollup")), "Pss");
  if (!size) return Error{"its pages cannot be looked at"};
  return static_cast<uint64_t>(*size) * kKilobyte;
}

}  // namespace nfr::os
