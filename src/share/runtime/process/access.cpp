#include "runtime/process/access.hpp"

namespace nfr::os {
namespace {

Access lacking() { return {Access::Level::kNotImplemented, "it is not implemented on this platform"}; }

}  // namespace

Access kernel_sampler_access(std::optional<ProcessId>) { return lacking(); }
Access suspension_access(std::optional<ProcessId>) { return lacking(); }
Access inspection_access(std::optional<ProcessId>) { return lacking(); }
bool shares_socket_names(ProcessId) { return true; }

}  // namespace nfr::os
