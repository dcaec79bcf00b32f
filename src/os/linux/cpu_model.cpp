#include "linux/cpu_model.hpp"

namespace nfr::os {

Result<CpuModel> pd_parse_cpuinfo(std::string_view) { return FUNCTIONALITY_NOT_IMPLEMENTED; }
std::string_view pd_capability_names() { return {}; }

}  // namespace nfr::os
