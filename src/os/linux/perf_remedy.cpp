#include "linux/perf_remedy.hpp"

#include <fmt/format.h>

namespace nfr::os {

std::string remedy_for(const PerfRefusal& refusal) {
  // CAP_PERFMON. It came with Linux 5.8, and some older kernels have been given it.
  constexpr int kPerfmon = 38;
  const std::string setting =
      fmt::format("sudo sysctl kernel.perf_event_paranoid={}", refusal.is_total ? 2 : 1);
  if (refusal.is_in_user_namespace)
    return "No capability helps inside a user namespace. Run nfr on the host, or there: " + setting;
  if (!refusal.is_total && refusal.last_capability >= kPerfmon) {
    return refusal.is_root ? "Give nfr CAP_PERFMON: in a container, --cap-add PERFMON."
                           : "Run nfr as root, or: " + setting;
  }
  if (!refusal.is_root) return "Run nfr as root or with CAP_SYS_ADMIN, or: " + setting;
  return "Give nfr CAP_SYS_ADMIN: in a container, --cap-add SYS_ADMIN. Or, on the host: " + setting;
}

}  // namespace nfr::os
